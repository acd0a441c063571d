// SPDX-License-Identifier: BSD-3-Clause
//! One atomic step, worked out in memory on what is known of the store.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use velocity_backend_sdk::cells::{Cell, CellKey, CellStore, Feed, Pages, Rulebook};
use velocity_backend_sdk::{Claim, Error, HeldClaim, Instant, Result};

use super::account::OpenAccount;
use super::known::{Document, Known};
use super::sheet::{Account, Holder, LINGER_MS, Packed, Page, Sheet, decode, encode, weigh};
use super::{Address, Expect, Layout, Put};

/// What a draft is made from.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) known: &'a Known,
    pub(super) layout: Layout,
    pub(super) namespace: &'a str,
    /// Absent if no task of the call has a plan.
    pub(super) rulebook: Option<&'a Rulebook>,
    pub(super) now: Instant,
}

/// Why an account cannot be opened.
pub(super) enum Hindrance {
    /// These pages must be fetched first.
    Unread(Vec<Address>),
    /// The sheet names this page, but the store lacks it.
    Missing(Address),
    Failed(Error),
}

impl From<Error> for Hindrance {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What a draft would store.
#[derive(Default)]
pub(super) struct Proposal {
    pub(super) id: u64,
    /// To be stored first.
    pub(super) pages: Vec<Put>,
    /// The atomic step. Claims come before sheets.
    pub(super) puts: Vec<Put>,
    /// Each sheet of the step, with the write that this one is to follow.
    pub(super) bases: Vec<(Address, Option<u64>)>,
    /// The pages that nothing refers to once the step is made.
    pub(super) freed: Vec<Address>,
}

pub(super) struct Draft<'a> {
    pub(super) context: Context<'a>,
    accounts: BTreeMap<Holder, OpenAccount>,
    /// Each with whether it has changed.
    claims: BTreeMap<Address, (HeldClaim, bool)>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(context: Context<'a>) -> Self {
        Self { context, accounts: BTreeMap::new(), claims: BTreeMap::new() }
    }

    pub(super) fn open_claim(&mut self, address: &Address) -> Result<()> {
        if let Some(stored) = &self.context.known.get(address)?.stored {
            self.claims.insert(address.clone(), (decode(&stored.bytes)?, false));
        }
        Ok(())
    }

    /// Opens an account with the pages that cost next to nothing, and those that are wanted.
    pub(super) fn open_account(
        &mut self,
        holder: Holder,
        is_wanted: impl Fn(u64) -> bool,
    ) -> Result<(), Hindrance> {
        let Entry::Vacant(vacancy) = self.accounts.entry(holder) else { return Ok(()) };
        let Context { known, layout, namespace, now, .. } = self.context;
        let sheet = known.get(&Address::sheet(layout, namespace, holder))?.sheet()?;
        let account = sheet.accounts.get(&holder).filter(|account| account.is_live(now));
        let (mut fetched, mut unread) = (Pages::new(), Vec::new());
        for (number, page) in account.iter().flat_map(|account| &account.pages) {
            let bytes = match page {
                Page::Inline(packed) if !packed.is_deflated || is_wanted(*number) => {
                    packed.unpack()
                }
                Page::Apart(name) if is_wanted(*number) => {
                    let address = Address::page(namespace, holder, *name);
                    if !known.has(&address) {
                        unread.push(address);
                        continue;
                    }
                    let stored = known.get(&address)?.stored.as_ref();
                    decode::<Packed>(&stored.ok_or(Hindrance::Missing(address))?.bytes)?.unpack()
                }
                _ => continue,
            };
            fetched.insert(*number, bytes?);
        }
        if !unread.is_empty() {
            return Err(Hindrance::Unread(unread));
        }
        vacancy.insert(OpenAccount::new(account.cloned().unwrap_or_default(), fetched)?);
        Ok(())
    }

    /// An account that has been opened.
    pub(super) fn account(&mut self, holder: Holder) -> &mut OpenAccount {
        self.accounts.get_mut(&holder).expect("a task names every account that it uses")
    }

    /// The rulebook that covers a task's plan.
    pub(super) fn rulebook(&self) -> &'a Rulebook {
        self.context.rulebook.expect("a task runs only once its plan is admitted")
    }

    pub(super) fn trim(&mut self) -> Result<()> {
        let Context { rulebook: Some(rulebook), now, .. } = self.context else { return Ok(()) };
        // Going on after a failure marks the other accounts' pages as wanted too.
        let outcomes = self.accounts.values_mut().map(|account| account.trim(rulebook, now));
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn wanted_pages(&self) -> impl Iterator<Item = (Holder, u64)> {
        let accounts = self.accounts.iter();
        accounts.flat_map(|(holder, account)| account.wanted_pages().map(|page| (*holder, page)))
    }

    pub(super) fn close(self) -> Result<Proposal> {
        let Self { context, accounts, claims } = self;
        let Context { known, layout, namespace, now, .. } = context;
        let mut proposal = Proposal { id: crate::random(), ..Proposal::default() };
        for (address, (held, _)) in claims.into_iter().filter(|(_, (_, changed))| *changed) {
            let (expect, expiry) = (known.get(&address)?.unchanged(), held.expiry());
            let expiry = Some(expiry.saturating_add(LINGER_MS));
            proposal.puts.push(Put { address, expect, bytes: encode(&held), expiry });
        }
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (holder, account) in accounts.into_iter().filter(|(_, account)| account.is_changed()) {
            let closed = account.close(layout.inline_bytes, now);
            proposal.pages.extend(closed.new_pages.iter().map(|(name, page)| Put {
                address: Address::page(namespace, holder, *name),
                expect: Expect::Anything,
                bytes: encode(page),
                expiry: Some(name.expiry),
            }));
            let sheet = Address::sheet(layout, namespace, holder);
            changes.entry(sheet).or_default().push((holder, closed.account));
        }
        for (address, changed) in changes {
            proposal.rewrite(context, address, changed)?;
        }
        if proposal.puts.iter().map(|put| put.bytes.len()).sum::<usize>() > layout.step_bytes {
            let limit = layout.step_bytes;
            let message = format!("the features of one event take more than {limit} bytes");
            return Err(Error::full(message));
        }
        Ok(proposal)
    }
}

impl Proposal {
    /// Adds a sheet with these accounts changed, and without those that have expired.
    fn rewrite(
        &mut self,
        context: Context<'_>,
        address: Address,
        changed: Vec<(Holder, Option<Account>)>,
    ) -> Result<()> {
        let Context { known, namespace, now, .. } = context;
        let document = known.get(&address)?;
        check_room(context, document, &changed)?;
        let before = document.sheet()?;
        let mut sheet = before.clone();
        sheet.note_write(self.id);
        sheet.accounts.retain(|_, account| account.is_live(now));
        for (holder, account) in changed {
            sheet.accounts.remove(&holder);
            sheet.accounts.extend(account.map(|account| (holder, account)));
        }
        let pages_of = |sheet: &Sheet| {
            let accounts = sheet.accounts.iter();
            let pages = accounts.flat_map(|(holder, account)| {
                account.pages_apart().map(|(_, name)| (*holder, name))
            });
            pages.collect::<BTreeSet<_>>()
        };
        let freed = &pages_of(before) - &pages_of(&sheet);
        self.freed
            .extend(freed.iter().map(|(holder, name)| Address::page(namespace, *holder, *name)));

        let bytes = encode(&sheet);
        let last_expiry = sheet.accounts.values().map(|account| account.expiry).max();
        let expiry = Some(last_expiry.unwrap_or(now) + LINGER_MS);
        self.bases.push((address.clone(), before.last_write()));
        self.puts.push(Put { address, expect: document.unchanged(), bytes, expiry });
        Ok(())
    }
}

/// Fails if the changes would make a sheet grow past its limit. It weighs only what changes, since
/// a full shard may have to refuse every event of a batch, one by one.
fn check_room(
    Context { layout, namespace, now, .. }: Context<'_>,
    document: &Document,
    changed: &[(Holder, Option<Account>)],
) -> Result<()> {
    let stored = &document.sheet()?.accounts;
    let replaced = changed.iter().filter_map(|(holder, _)| stored.get_key_value(holder));
    let replaced = weigh(replaced.filter(|(_, account)| account.is_live(now)));
    let added = weigh(changed.iter().filter_map(|(holder, new)| Some((holder, new.as_ref()?))));
    let bytes_before = document.stored.as_ref().map_or(0, |stored| stored.bytes.len());
    let limit = layout.sheet_bytes;
    if added <= limit.saturating_sub(bytes_before) + replaced + document.expired_bytes(now)? {
        return Ok(());
    }
    Err(Error::full(match layout.shards {
        Some(_) => format!("a shard of '{namespace}' is at its {limit} bytes; see `shards`"),
        None => format!("the features of one subject take more than {limit} bytes"),
    }))
}

impl From<&CellKey> for Holder {
    fn from(key: &CellKey) -> Self {
        Self { subject: key.subject, per: key.per }
    }
}

impl CellStore for Draft<'_> {
    fn cell(&mut self, key: &CellKey) -> Option<&mut Cell> {
        self.account(key.into()).bundle.cells.get_mut(&key.series)
    }

    fn cell_to_change(&mut self, key: &CellKey, feed: &Feed, at: Instant) -> &mut Cell {
        let now = self.context.now;
        self.account(key.into()).cell_to_change(key.series, feed, at, now)
    }

    fn held_claim(&self, claim: &Claim) -> Option<&HeldClaim> {
        self.claims.get(&Address::claim(self.context.namespace, claim)).map(|(held, _)| held)
    }

    fn hold_claim(&mut self, claim: &Claim, held: HeldClaim) {
        self.claims.insert(Address::claim(self.context.namespace, claim), (held, true));
    }
}
