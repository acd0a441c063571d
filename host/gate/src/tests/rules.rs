// SPDX-License-Identifier: BSD-3-Clause
//! The rules, one by one. `search` tries them in every order.

use super::desk::{Desk, request, session_id};
use super::*;
use crate::layout;
use crate::rules::Action::{Abort, Complete, Renew, Resolve, Uncertain};
use crate::rules::Kind::{Read, Recovery, Snapshot, Write};
use crate::rules::Refusal::*;
use crate::rules::Resolution::{AcceptWrite, RestorePrevious};
use crate::rules::*;
use crate::settings::Settings;

const LEASE_MS: Time = LEASE_SECONDS as Time * 1_000;

impl Desk {
    fn with(policy: Policy) -> Self {
        let mut desk = Self::default();
        desk.ask(Command::Create(policy)).unwrap();
        desk
    }

    fn at_version_one(policy: Policy) -> Self {
        let mut desk = Self::with(policy);
        desk.run(write(None), Complete);
        desk
    }

    fn ask(&mut self, command: Command) -> Reply {
        self.submit(&request(command, false)).reply
    }

    fn ask_for_session(&mut self, command: Command) -> Result<Session, Refusal> {
        let Outcome::Session(session) = self.ask(command)? else { panic!("not a session") };
        Ok(session)
    }

    fn state(&mut self) -> Resource {
        self.ask(Command::Observe).unwrap();
        self.resource.clone().unwrap()
    }

    fn state_of(&mut self, session: &Session) -> State {
        self.ask_for_session(Command::Find(session.id)).unwrap().state()
    }

    fn begin(&mut self, begin: Begin) -> Result<Session, Refusal> {
        let id = session_id(self.resource.as_ref().unwrap().last_token + 1);
        self.ask_for_session(Command::Begin { id, begin, max_reads: Settings::MAX_READS })
    }

    fn blocker_of(&mut self, begin: Begin) -> Kind {
        let Err(Blocked(holder)) = self.begin(begin) else { panic!("not blocked") };
        holder.kind
    }

    fn act(&mut self, session: &Session, action: Action) -> Result<Session, Refusal> {
        self.ask_for_session(Command::Act { id: session.id, token: session.token, action })
    }

    fn run(&mut self, begin: Begin, ending: Action) -> Session {
        let session = self.begin(begin).unwrap();
        self.act(&session, ending).unwrap()
    }

    fn register(&mut self, session: &Session, component: Component) -> Reply {
        self.ask(Command::Register { id: session.id, token: session.token, component })
    }
}

#[test]
fn a_resource_keeps_the_policy_that_it_was_created_with() {
    assert_eq!(Desk::default().ask(Command::Observe), Err(ResourceNotFound));
    let mut desk = Desk::with(blocking());
    assert!(matches!(desk.ask(Command::Create(blocking())), Ok(Outcome::Resource(_))));
    assert_eq!(desk.ask(Command::Create(requiring())), Err(PolicyConflict));
}

#[test]
fn an_aborted_write_leaves_a_gap_for_good() {
    let mut desk = Desk::at_version_one(Policy::default());
    assert_eq!(desk.run(write(Some(1)), Abort).version, 2);
    assert_eq!(desk.state().active_version, Some(1));
    let third = desk.run(write(Some(1)), Complete);
    assert_eq!((third.version, third.token, desk.state().active_version), (3, 3, Some(3)));
}

#[test]
fn a_write_gets_the_first_refusal_that_applies() {
    let mut desk = Desk::at_version_one(requiring());
    let snapshot = desk.begin(plain(Snapshot)).unwrap();
    let read = desk.begin(plain(Read)).unwrap();
    assert_eq!(desk.blocker_of(write(None)), Read);
    desk.act(&read, Complete).unwrap();
    assert_eq!(desk.begin(write(None)), Err(BaseMismatch(Some(1))));
    assert_eq!(desk.begin(write(Some(1))), Err(SnapshotRequired(1)));
    desk.act(&snapshot, Complete).unwrap();
    let open = desk.begin(write(Some(1))).unwrap();
    assert_eq!(desk.blocker_of(write(None)), Write);
    desk.act(&open, Uncertain).unwrap();
    assert_eq!(desk.begin(write(None)), Err(RecoveryRequired(2)));

    let mut desk = Desk::at_version_one(blocking());
    desk.begin(plain(Snapshot)).unwrap();
    assert_eq!(desk.blocker_of(write(Some(1))), Snapshot);
}

#[test]
fn reads_and_snapshots_get_the_first_refusal_that_applies() {
    for kind in [Read, Snapshot] {
        let mut desk = Desk::with(blocking());
        let first = desk.begin(write(None)).unwrap();
        assert_eq!(desk.begin(plain(kind)), Err(NoActiveVersion));
        desk.act(&first, Uncertain).unwrap();
        assert_eq!(desk.begin(plain(kind)), Err(RecoveryRequired(1)));
        desk.run(plain(Recovery), Resolve(AcceptWrite));
        desk.begin(write(Some(1))).unwrap();
        assert_eq!(desk.blocker_of(plain(kind)), Write);
    }
    assert_eq!(Desk::with(Policy::default()).begin(plain(Snapshot)), Err(SnapshotsDisabled));
    let mut desk = Desk::at_version_one(blocking());
    let open = desk.begin(plain(Snapshot)).unwrap();
    assert_eq!(desk.blocker_of(plain(Snapshot)), Snapshot);
    desk.act(&open, Complete).unwrap();
    assert_eq!(desk.begin(begin(Snapshot, Base::Stated(None))), Err(BaseMismatch(Some(1))));
    assert_eq!(desk.begin(plain(Snapshot)), Err(SnapshotExists(1)));
}

#[test]
fn only_an_admitted_writer_invalidates_a_snapshot() {
    let mut desk = Desk::at_version_one(invalidating());
    let snapshot = desk.begin(plain(Snapshot)).unwrap();
    desk.register(&snapshot, component("a", 1)).unwrap();
    desk.begin(write(None)).unwrap_err();
    assert_eq!(desk.state_of(&snapshot), State::Open);
    desk.run(write(Some(1)), Abort);
    assert_eq!(desk.act(&snapshot, Complete), Err(SessionEnded(State::Invalidated)));
    assert_eq!(desk.register(&snapshot, component("a", 1)), Err(SessionEnded(State::Invalidated)));
    assert!(desk.manifests.is_empty());
    assert_eq!(desk.run(plain(Snapshot), Complete).version, 1);
}

#[test]
fn an_expired_write_needs_a_recovery_that_resolves() {
    for (resolution, active) in [(RestorePrevious, 1), (AcceptWrite, 2)] {
        let mut desk = Desk::at_version_one(Policy::default());
        assert_eq!(desk.begin(plain(Recovery)), Err(RecoveryNotRequired));
        let lost = desk.begin(write(Some(1))).unwrap();
        desk.store_time += LEASE_MS - 1;
        assert_eq!(desk.state_of(&lost), State::Open);
        desk.store_time += 1;
        assert_eq!(desk.act(&lost, Complete), Err(SessionEnded(State::Expired)));

        desk.run(plain(Recovery), Abort);
        let slow = desk.begin(plain(Recovery)).unwrap();
        assert_eq!(desk.blocker_of(plain(Recovery)), Recovery);
        assert_eq!(desk.act(&slow, Complete), Err(InvalidTransition(Recovery)));
        desk.store_time += LEASE_MS;
        assert_eq!(desk.state().uncertain_version, Some(2));
        desk.run(plain(Recovery), Resolve(resolution));
        assert_eq!(desk.begin(write(Some(active))).unwrap().version, 3);
    }
}

#[test]
fn a_clock_that_goes_back_revives_nothing_and_shortens_no_lease() {
    let mut desk = Desk::at_version_one(Policy::default());
    let read = desk.begin(plain(Read)).unwrap();
    desk.store_time = LEASE_MS;
    assert_eq!(desk.state_of(&read), State::Expired);
    desk.store_time = 0;
    assert_eq!(desk.act(&read, Renew { lease_seconds: 1 }), Err(SessionEnded(State::Expired)));
    assert_eq!(desk.begin(plain(Read)).unwrap().expires_at, 2 * LEASE_MS);
}

#[test]
fn a_renewal_only_extends_and_only_its_own_session() {
    let mut desk = Desk::at_version_one(Policy::default());
    let [renewed, other] = [(); 2].map(|()| desk.begin(plain(Read)).unwrap());
    assert_eq!(desk.act(&renewed, Renew { lease_seconds: 1 }).unwrap().expires_at, LEASE_MS);
    desk.act(&renewed, Renew { lease_seconds: 2 * LEASE_SECONDS }).unwrap();
    desk.store_time = LEASE_MS;
    assert_eq!([&renewed, &other].map(|each| desk.state_of(each)), [State::Open, State::Expired]);
}

#[test]
fn the_first_ending_wins_and_can_be_repeated() {
    let mut desk = Desk::with(Policy::default());
    let written = desk.run(write(None), Uncertain);
    let resolved = desk.run(plain(Recovery), Resolve(AcceptWrite));
    desk.store_time += 10 * LEASE_MS;
    let before = desk.clone();
    assert_eq!(desk.act(&written, Uncertain).as_ref(), Ok(&written));
    assert_eq!(desk.act(&written, Complete), Err(SessionEnded(State::Uncertain)));
    assert_eq!(desk.act(&resolved, Resolve(AcceptWrite)).as_ref(), Ok(&resolved));
    assert_eq!(desk.act(&resolved, Resolve(RestorePrevious)), Err(SessionEnded(State::Completed)));
    assert_eq!(desk.act(&Session { token: 2, ..written }, Uncertain), Err(StaleFencingToken));
    assert_eq!(desk, before);
}

#[test]
fn a_key_repeats_a_refusal_after_its_reason_has_gone() {
    let mut desk = Desk::with(Policy::default());
    let keyed =
        |id, begin| request(Command::Begin { id: session_id(id), begin, max_reads: 1 }, true);
    assert_eq!(desk.submit(&keyed(7, plain(Read))).reply, Err(NoActiveVersion));
    desk.run(write(None), Complete);
    let again = desk.submit(&keyed(8, plain(Read)));
    assert_eq!((again.reply, again.is_replay), (Err(NoActiveVersion), true));
    let other = desk.submit(&keyed(9, write(Some(1))));
    assert_eq!((other.reply, other.is_replay), (Err(IdempotencyConflict), false));
}

#[test]
fn a_snapshot_publishes_its_components_together_and_they_never_change() {
    let required = ["a", "b"].map(str::to_owned).into();
    let mut desk = Desk::at_version_one(with_snapshots(|policy| policy.components = required));
    let session = desk.begin(plain(Snapshot)).unwrap();
    let first = desk.register(&session, component("b", 1));
    assert_eq!(desk.act(&session, Complete), Err(ComponentsMissing(vec!["a".to_owned()])));
    desk.register(&session, component("a", 1)).unwrap();
    assert!(desk.manifests.is_empty());
    for _open_then_completed in 0..2 {
        assert_eq!(desk.register(&session, component("b", 1)), first);
        assert_eq!(desk.register(&session, component("b", 2)), Err(SnapshotConflict));
        desk.act(&session, Complete).unwrap();
    }
    assert_eq!(desk.register(&session, component("c", 1)), Err(SessionEnded(State::Completed)));
    assert_eq!(desk.manifests[&1].components, [component("a", 1), component("b", 1)]);
}

#[test]
fn stored_snapshots_are_chosen_as_asked() {
    let [current, latest] = [
        |reject_during_write| Selector::Current { reject_during_write },
        |reject_during_write| Selector::Latest { reject_during_write },
    ];
    let select = |desk: &mut Desk, selector| desk.state().select(selector);
    assert_eq!(select(&mut Desk::with(Policy::default()), latest(true)), Err(SnapshotsDisabled));
    assert_eq!(select(&mut Desk::with(blocking()), latest(true)), Err(NoActiveVersion));
    let desk = &mut Desk::at_version_one(blocking());
    assert_eq!(select(desk, latest(true)), Err(SnapshotNotFound));
    desk.run(plain(Snapshot), Complete);
    let open = desk.begin(write(Some(1))).unwrap();
    assert_eq!(select(desk, current(false)), Ok(1));
    assert!(matches!(select(desk, current(true)), Err(Blocked(_))));
    desk.act(&open, Uncertain).unwrap();
    assert_eq!(select(desk, current(true)), Ok(1));
    desk.run(plain(Recovery), Resolve(AcceptWrite));
    assert_eq!(select(desk, current(false)), Err(CurrentSnapshotUnavailable(2)));
    assert_eq!(select(desk, latest(false)), Ok(1));
    assert_eq!(select(desk, Selector::Version(2)), Err(SnapshotNotFound));
}

#[test]
fn the_largest_state_fits_a_record_and_expires_in_commits_that_fit() {
    let long = |number: usize| format!("{number:0128}");
    let mut desk = Desk::at_version_one(with_snapshots(|policy| {
        policy.components = (0..MAX_COMPONENTS).map(long).collect();
        policy.participants = (0..Settings::MAX_PARTICIPANTS).map(long).collect();
    }));
    desk.store_time = 1 << 42;
    let snapshot = desk.begin(plain(Snapshot)).unwrap();
    assert_eq!(desk.register(&snapshot, component("extra", 1)), Err(TooManyComponents));
    for number in 0..MAX_COMPONENTS {
        let mut component = component(&long(number), u64::MAX);
        component.identity.encoding = Some("e".repeat(32));
        let (name, token) = (layout::fresh_payload(&"n".repeat(64)), "t".repeat(2 << 10));
        component.payload = PayloadRef { name, token };
        desk.register(&snapshot, component).unwrap();
    }
    let read = Begin { owner: long(0), ..plain(Read) };
    let reads: Vec<_> =
        (0..Settings::MAX_READS).map(|_| desk.begin(read.clone()).unwrap()).collect();
    assert_eq!(desk.begin(read), Err(TooManyReads(Settings::MAX_READS)));
    let max_bytes = velocity_sandbox::contract::records::MAX_VALUE_BYTES;
    assert!(layout::encode(&desk.state()).len() < max_bytes);

    desk.store_time += LEASE_MS;
    let change = desk.submit(&request(Command::Observe, false)).change.unwrap();
    assert_eq!((change.archived.len(), change.resource.open_sessions().count()), (12, 0));
    assert!(reads.iter().all(|read| desk.state_of(read) == State::Expired));
    for _ in 0..Settings::MAX_READS / 20 {
        desk.run(plain(Read), Complete);
    }
    assert_eq!(desk.state().sessions, []);
}
