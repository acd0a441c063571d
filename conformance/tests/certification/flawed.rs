// SPDX-License-Identifier: BSD-3-Clause
//! Each deliberately wrong backend is caught by the scenario that is meant to catch it.

use velocity_sandbox::{Settings, SettingsBuilder};
use velocity_tck::{Options, Outcome, Report};
use velocity_test_stores::RedisServer;

use crate::support::{FLAWED, IN_INSTANCE, assert_certified, leftovers, only, run};

fn with_quirk(quirk: &str, server: Option<&RedisServer>) -> SettingsBuilder {
    let settings = Settings::builder(quirk).option("quirk", quirk);
    server.into_iter().fold(settings, |settings, server| settings.url(server.url()))
}

fn sole_failure(report: &Report) -> &str {
    match &report.scenarios[..] {
        [scenario] if let Outcome::Fail { reason } = &scenario.outcome => reason,
        other => panic!("one scenario should run and fail: {other:?}\n{report}"),
    }
}

/// The scenario passes without the quirk, and with it fails for a reason that contains `symptom`.
async fn assert_caught(quirk: &str, server: Option<&RedisServer>, scenario: &str, symptom: &str) {
    let control = if quirk == "HidesItsBestEffort" { "Archive" } else { "None" };
    let sound = run(&FLAWED, with_quirk(control, server), &only(scenario)).await;
    assert!(sound.conforms(), "{sound}");

    let report = run(&FLAWED, with_quirk(quirk, server), &only(scenario)).await;
    assert!(!report.conforms());
    assert!(sole_failure(&report).contains(symptom), "{quirk} should fail with {symptom:?}");
}

/// Makes a test of each `name: "Quirk", "scenario", "symptom";`.
macro_rules! caught {
    (with $server:expr; $($name:ident: $quirk:literal, $scenario:literal, $symptom:literal;)+) => {$(
        #[tokio::test]
        async fn $name() {
            assert_caught($quirk, $server, $scenario, $symptom).await;
        }
    )+};
}

caught! {
    with None;
    off_by_one_at_an_edge: "KeepsTheSlidingEdge", "leaves on the millisecond [sliding]", "reads 2";
    days_of_24_hours: "MakesEveryDayEqual", "has 23 hours [tumbling]", "but should run from";
    floats: "SumsInFloats", "lost to a float or a 64-bit integer [sliding]", "the truth is 9232379236109516800";
    collapsed_millisecond: "MergesEqualAmounts", "amounts of one millisecond all count [sliding]", "the truth is 10";
    silent_overflow: "ReadsOverflowAsZero", "brings it back [tumbling]", "reads 0";
    unflagged_sketch: "PassesSketchesAsExact", "the default threshold", "above the exact limit";
    unflagged_cap: "PassesTheCapAsExact", "above the cap", "reads 10001";
    leak_across_namespaces: "SharesNamespaces", "each other's values [sliding]", "the truth is 1";
    leak_across_per_values: "IgnoresPer", "a cell of its own [tumbling]", "per bar";
    other_secret: "IgnoresTheSecret", "not answered with zeros", "should answer `secret-mismatch`";
    retry_counted_twice: "CountsRetries", "gets the current values [sliding]", "should be duplicate";
    conflict_missed: "IgnoresDigests", "and changes nothing [sliding]", "should be conflict";
    endless_claim: "KeepsClaimsForEver", "its time is up [sliding]", "should be applied";
    silent_zero: "IsNeverPartial", "its whole span [sliding]", "`partial` should be true";
    restless_marks: "MovesMarksOnActivation", "moves no mark [tumbling]", "`partial` should be false";
    shallow_purge: "PurgesOnlyCurrentSeries", "removed series go too [sliding]", "the truth is 0";
    lossy_export: "ExportsTooLittle", "a great many cells [tumbling]", "its copy reads 0";
    atomicity_that_it_lacks: "ClaimsToBeAtomic", "alone or in a batch [sliding]", "reads 4";
    durability_that_it_lacks: "ClaimsToBeDurable", "or else reads as partial [sliding]", "reads 0";
    unflagged_best_effort: "HidesItsBestEffort", "flagged as approximate", "though the backend is best-effort";
    wrong_only_when_busy: "BreaksWhenBusy", "alone or in a batch [sliding, busy]", "(sum, ";
    growing_cost: "SlowsWithHistory", "earlier ones did [tumbling]", "an event took";
    rounded_revisions: "RoundsRevisions", "all of its 64 bits", "revision 9007199254740992";
    case_blind_partitions: "FoldsCase", "partitions with similar names", "should be Verdict::Committed";
    deadline_ignored: "IgnoresDeadlines", "millisecond of its deadline", "should be Verdict::Late";
    torn_commit: "CommitsWriteByWrite", "stops the whole commit", "it should give \"k0000\"";
    expired_item_listed: "ListsExpiredItems", "millisecond of its expiry", "should give no more items";
    scan_cut_short: "EndsAtAnEmptyPage", "past items that have expired", "but gives no more items";
    chunks_in_order_of_arrival: "AppendsChunks", "in any order", "bytes 0..262144 of";
    neighbours_deleted: "DeletesByPrefix", "payloads with similar names", "read as absent";
    revived_upload: "RevivesDeletedUploads", "cannot be finished", "`finish` succeeded";
}

caught! {
    with Some(&RedisServer::start());
    zero_when_the_store_is_down: "ReadsZeroWhenDown", "a failure, never a zero", "should answer `unavailable`";
    resend_after_a_lost_reply: "ResendsAfterLostReply", "whose reply is lost", "but they are [1, 1, 1]";
    own_clock: "UsesItsOwnClock", "clock: the instance's clock", "declares `store-clock`";
    lost_updates: "LosesRaces", "the counts 1 to N [sliding]", "see their own write";
    two_winners: "ChecksThenWrites", "to be absent, one wins", "each found one key absent";
    absent_when_the_store_is_down: "ReadsZeroWhenDown", "record faults: a store that is down", "should answer `unavailable`";
    conflict_with_its_own_commit: "ResendsAfterLostReply", "a commit whose reply is cut", "Conflict]), and 2 of them exist";
    deadline_by_its_own_clock: "UsesItsOwnClock", "records: the instance's clock", "declares `store-clock`";
    dead_lease: "UsesItsOwnClock", "held up past its deadline", "it should be late";
}

#[tokio::test]
async fn a_tumbling_best_effort_backend_conforms() {
    let skips =
        ["[sliding", "calendar", "idempotency:", "claim", "each bucket", "any of its buckets"];
    assert_certified(&FLAWED, with_quirk("Archive", None), &[&skips, IN_INSTANCE].concat()).await;
}

#[tokio::test]
async fn a_sliding_snapshot_backend_with_a_short_retention_conforms() {
    let skips = [
        "[tumbling",
        "distinct:",
        "sketch",
        "seeded and recorded",
        "idempotency:",
        "claim",
        "best-effort",
    ];
    assert_certified(&FLAWED, with_quirk("Snapshot", None), &[&skips, IN_INSTANCE].concat()).await;
}

#[tokio::test]
async fn a_random_failure_is_shrunk_and_can_be_replayed() {
    let options = Options { seed: 40, ..only("random:") };
    let report = run(&FLAWED, with_quirk("IgnoresDigests", None), &options).await;
    let reason = sole_failure(&report);
    assert_eq!(
        reason.lines().filter(|line| line.contains("digest")).count(),
        2,
        "two events are enough"
    );

    let (_, replay) = reason.split_once("--seed ").unwrap();
    let seed = replay.strip_suffix(" --rounds 1").unwrap().parse().unwrap();
    let replayed =
        run(&FLAWED, with_quirk("IgnoresDigests", None), &Options { seed, rounds: 1, ..options })
            .await;
    assert_eq!(sole_failure(&replayed), reason);
}

#[tokio::test]
async fn a_failed_scenario_is_cleaned_up() {
    let server = RedisServer::start();
    let options = only("gets the current values [sliding, busy]");
    sole_failure(&run(&FLAWED, with_quirk("CountsRetries", Some(&server)), &options).await);
    assert_eq!(leftovers(&server), [""; 0]);
}
