// SPDX-License-Identifier: BSD-3-Clause
//! The ledger's documents, as objects under `counters/NAMESPACE/FOLDER/NAME`.

use velocity_backend_aws::ledger::{Address, Expect, Garbage, Layout, Outcome, Put, Store, Stored};
use velocity_backend_aws::{Client, Request, Response};
use velocity_backend_sdk::{Error, Hash, Result};

use crate::S3;
use crate::bucket::{Version, is_absent, required_header};

pub(crate) const ROOT: &str = "counters/";

/// How many shards one slice of an export reads.
const SHARDS_AT_ONCE: usize = 4;
const PRECONDITION_FAILED: u16 = 412;

fn key_of(Address { namespace, folder, name }: &Address) -> String {
    format!("{ROOT}{namespace}/{folder}/{name}")
}

pub(crate) fn address_of(key: &str) -> Option<Address> {
    let mut parts = key.strip_prefix(ROOT)?.splitn(3, '/').map(str::to_owned);
    Some(Address { namespace: parts.next()?, folder: parts.next()?, name: parts.next()? })
}

/// A superseded version, or the delete marker of a page, whose key names the subject. S3 leaves one
/// for each deletion that names no version, even if the key was absent.
pub(crate) fn is_history(version: &Version) -> bool {
    let is_page = || address_of(&version.key).is_some_and(|one| one.page_expiry().is_some());
    !version.is_latest || (version.size.is_none() && is_page())
}

/// An object's tag, for conditions, and after a space its version, if the bucket keeps them.
fn revision(response: &Response) -> Result<String> {
    // Under the id `null` is whatever was written last while versioning was off.
    let version = response.header("x-amz-version-id").filter(|id| *id != "null");
    Ok(format!("{} {}", required_header(response, "etag")?, version.unwrap_or_default()))
}

fn tag_and_version(revision: &str) -> (&str, Option<&str>) {
    let (tag, version) = revision.split_once(' ').unwrap_or((revision, ""));
    (tag, Some(version).filter(|version| !version.is_empty()))
}

impl S3 {
    /// Some stores that speak S3 ignore conditions, and would lose counts without a sign.
    fn check_conditions(&mut self) -> Result<()> {
        let probe = |name, value| self.bucket.object("PUT", "probe", &[]).header(name, value);
        let create = || probe("if-none-match", "*");
        let (first, doomed) = (create(), [create(), probe("if-match", "\"0\"")]);
        let first = self.bucket.client.send(first).err();
        if let Some(failure) = first.filter(|failure| failure.status != PRECONDITION_FAILED) {
            return Err(failure.into());
        }
        for result in self.bucket.client.send_all(&doomed) {
            match result {
                Err(failure) if failure.status == PRECONDITION_FAILED => {}
                Err(failure) => return Err(failure.into()),
                Ok(_) => {
                    return Err(Error::misconfigured(
                        "this store ignores If-Match or If-None-Match, so servers would overwrite \
                         each other's counts; use one that has conditional writes",
                    ));
                }
            }
        }
        Ok(())
    }

    fn put_request(&self, Put { address, expect, bytes, .. }: Put) -> Request {
        let request = self.bucket.object("PUT", &key_of(&address), &[]).body(bytes);
        match expect {
            Expect::Anything => request,
            Expect::Absent => request.header("if-none-match", "*"),
            Expect::Revision(revision) => request.header("if-match", tag_and_version(&revision).0),
        }
    }

    /// Erases the chosen versions among the next that begin with `start`.
    fn erase_slice(
        &mut self,
        start: &str,
        after: &mut Option<Address>,
        is_chosen: fn(&Version) -> bool,
    ) -> Result<(u64, bool)> {
        let listing = self.bucket.versions(start, after.as_ref().map(key_of).as_deref())?;
        let chosen: Vec<_> = listing.versions.iter().filter(|one| is_chosen(one)).collect();
        self.bucket.erase(chosen.iter().copied())?;
        *after = listing.last_whole_key().and_then(address_of).or(after.take());
        let counted = chosen.iter().filter(|version| !version.key.ends_with(Address::CATALOG));
        Ok((counted.count() as u64, listing.is_truncated))
    }
}

impl Store for S3 {
    fn layout(&self) -> Layout {
        Layout {
            shards: Some(self.shards),
            step_puts: 1,
            step_bytes: usize::MAX,
            inline_bytes: 32 << 10,
            sheet_bytes: 4 << 20,
            is_best_effort: true,
        }
    }

    fn client(&mut self) -> &mut Client {
        &mut self.bucket.client
    }

    fn start_counting(&mut self) -> Result<()> {
        self.start_call();
        if !self.honours_conditions {
            self.check_conditions()?;
            self.honours_conditions = true;
        }
        Ok(())
    }

    fn get(&mut self, addresses: &[Address]) -> Vec<Result<Option<Stored>>> {
        let request = |address| self.bucket.object("GET", &key_of(address), &[]);
        let requests: Vec<_> = addresses.iter().map(request).collect();
        let results = self.bucket.client.send_all(&requests).into_iter();
        let stored = results.map(|result| match result {
            Ok(reply) => Ok(Some(Stored { revision: revision(&reply)?, bytes: reply.body })),
            Err(failure) if is_absent(&failure.code) => Ok(None),
            Err(failure) => Err(failure.into()),
        });
        stored.collect()
    }

    fn put(&mut self, steps: Vec<Vec<Put>>) -> Vec<Outcome> {
        let requests: Vec<_> =
            steps.into_iter().flatten().map(|put| self.put_request(put)).collect();
        let results = self.bucket.client.send_all(&requests).into_iter();
        let outcomes = results.map(|result| match result {
            Ok(reply) => {
                revision(&reply).map_or_else(Outcome::InDoubt, |new| Outcome::Made(vec![new]))
            }
            Err(failure) => {
                let is_conflict = failure.status == PRECONDITION_FAILED || is_absent(&failure.code);
                Outcome::of(failure, is_conflict)
            }
        });
        outcomes.collect()
    }

    fn discard(&mut self, garbage: &[Garbage]) -> Result<()> {
        let requests = garbage.iter().filter_map(|one| {
            let (address, version) = match one {
                Garbage::Page(address, revision) => {
                    (address, revision.as_ref().and_then(|revision| tag_and_version(revision).1))
                }
                Garbage::Superseded(address, revision) => {
                    (address, Some(tag_and_version(revision).1?))
                }
            };
            let query = version.map(|version| ("versionId", version));
            Some(self.bucket.object("DELETE", &key_of(address), query.as_slice()))
        });
        self.bucket.delete_all(&requests.collect::<Vec<_>>())
    }

    fn sheets(
        &mut self,
        namespace: &str,
        subject: Option<Hash>,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)> {
        if let Some(subject) = subject {
            return Ok((vec![Address::shard_of(namespace, subject, self.shards)], false));
        }
        let all = (0..self.shards.get()).map(|number| Address::shard(namespace, number));
        let mut rest = all.skip_while(|shard| Some(shard) <= after.as_ref());
        let sheets: Vec<_> = rest.by_ref().take(SHARDS_AT_ONCE).collect();
        let has_more = rest.next().is_some();
        *after = sheets.last().cloned();
        Ok((sheets, has_more))
    }

    fn pages(
        &mut self,
        namespace: &str,
        folder: &str,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)> {
        let start = format!("{ROOT}{namespace}/{folder}/{}", Address::PAGE);
        let listing = self.bucket.versions(&start, after.as_ref().map(key_of).as_deref())?;
        // A key's first version is its current one, so the rest of the last key can be passed over.
        *after = listing.versions.last().and_then(|version| address_of(&version.key));
        let current = listing.versions.iter().filter(|one| one.is_latest && one.size.is_some());
        Ok((current.filter_map(|one| address_of(&one.key)).collect(), listing.is_truncated))
    }

    fn erase(
        &mut self,
        namespace: &str,
        folder: Option<&str>,
        after: &mut Option<Address>,
    ) -> Result<(u64, bool)> {
        let folder = folder.map(|folder| format!("{folder}/")).unwrap_or_default();
        self.erase_slice(&format!("{ROOT}{namespace}/{folder}"), after, |_| true)
    }

    fn erase_history(
        &mut self,
        namespace: &str,
        folder: &str,
        after: &mut Option<Address>,
    ) -> Result<(u64, bool)> {
        self.erase_slice(&format!("{ROOT}{namespace}/{folder}/"), after, is_history)
    }
}
