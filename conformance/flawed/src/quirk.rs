// SPDX-License-Identifier: BSD-3-Clause
//! The ways in which the backend can differ from the one that it wraps.

use std::str::FromStr;

/// Defines [`Quirk`], which parses from the name of a case.
macro_rules! quirks {
    ($($(#[$documentation:meta])* $case:ident,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Quirk {
            $($(#[$documentation])* $case,)+
        }

        impl FromStr for Quirk {
            type Err = UnknownQuirk;

            fn from_str(name: &str) -> Result<Self, UnknownQuirk> {
                match name {
                    $(stringify!($case) => Ok(Self::$case),)+
                    _ => Err(UnknownQuirk),
                }
            }
        }
    };
}

#[derive(Debug)]
pub(crate) struct UnknownQuirk;

impl std::fmt::Display for UnknownQuirk {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("there is no such quirk")
    }
}

quirks! {
    /// Conforms.
    None,
    /// Conforms, with little to offer: tumbling windows of whole hours, sketches for every distinct
    /// count, no claims, and flagged values that lag a whole batch.
    Archive,
    /// Conforms, with sliding counts and sums of whole seconds and a short retention, and values that
    /// include the whole batch.
    Snapshot,

    KeepsTheSlidingEdge,
    MakesEveryDayEqual,
    SumsInFloats,
    MergesEqualAmounts,
    ReadsOverflowAsZero,
    PassesSketchesAsExact,
    PassesTheCapAsExact,
    SharesNamespaces,
    IgnoresPer,
    IgnoresTheSecret,
    CountsRetries,
    IgnoresDigests,
    KeepsClaimsForEver,
    IsNeverPartial,
    MovesMarksOnActivation,
    PurgesOnlyCurrentSeries,
    ExportsTooLittle,
    /// Declares `atomic`, and behaves as [`Self::Snapshot`].
    ClaimsToBeAtomic,
    /// Declares `durability`, and keeps everything in the instance.
    ClaimsToBeDurable,
    /// As [`Self::Archive`], without the flag.
    HidesItsBestEffort,
    /// Loses a subject's amounts once it has had 500.
    BreaksWhenBusy,
    SlowsWithHistory,

    RoundsRevisions,
    FoldsCase,
    IgnoresDeadlines,
    CommitsWriteByWrite,
    ListsExpiredItems,
    EndsAtAnEmptyPage,
    AppendsChunks,
    DeletesByPrefix,
    RevivesDeletedUploads,

    ReadsZeroWhenDown,
    ResendsAfterLostReply,
    UsesItsOwnClock,
    /// Acknowledges, but drops, a write that meets another instance's.
    LosesRaces,
    /// Checks a commit's conditions in one step, and writes in another.
    ChecksThenWrites,
}
