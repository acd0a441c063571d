// SPDX-License-Identifier: BSD-3-Clause
//! The ways in which a call into a backend fails.

use std::time::Duration;

use crate::contract::{self, Instant, PlanId, Precision, Status};
use crate::{Interface, Limit};

/// Why a call gave no result. No text in it holds one of the backend's secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The backend's own answer. The instance goes on.
    #[error("{}", .0.message)]
    Backend(contract::Error),
    /// The component crashed. The instance is spent.
    #[error("the backend crashed: {0}")]
    Trap(String),
    /// The call outlasted [`Limits::call_time`](crate::Limits). The instance is spent.
    #[error("the backend did not answer within {0:?}")]
    Timeout(Duration),
    /// The component went past another of its limits. The instance is spent.
    #[error("the backend went past its limit on {0}")]
    Limit(Limit),
    /// The reply breaks the contract. The instance is spent.
    #[error("the backend's reply breaks the contract: {0}")]
    InvalidReply(#[from] InvalidReply),
    /// The component does not export the function's interface, so it was not called.
    #[error("the backend does not export {0}")]
    MissingInterface(Interface),
    /// The arguments break the contract, so the component was not called.
    #[error("the call breaks the contract: {0}")]
    InvalidCall(#[from] InvalidCall),
    /// An earlier call spent the instance, so the component was not called.
    #[error("the backend's instance has ended and must be replaced")]
    Spent,
}

impl Fault {
    /// Whether the component ran and gave no answer to trust, so that a write may have happened.
    /// These are the faults that spend an instance.
    pub fn leaves_outcome_unknown(&self) -> bool {
        matches!(self, Self::Trap(_) | Self::Timeout(_) | Self::Limit(_) | Self::InvalidReply(_))
    }
}

/// What is wrong with a reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidReply {
    /// A list is too long or too short.
    #[error("it has {found} {items} where {expected} are due")]
    Count {
        /// What the list holds.
        items: &'static str,
        /// The length that the call asks for.
        expected: usize,
        /// The length in the reply.
        found: usize,
    },
    /// An index points outside its list.
    #[error("it names {item} {index}, which does not exist")]
    Index {
        /// What the list holds.
        item: &'static str,
        /// The index in the reply.
        index: u32,
    },
    /// A status that the touch cannot have, such as `duplicate` without a claim.
    #[error("{0:?} does not fit the touch")]
    Status(Status),
    /// A precision that the series cannot have, such as `overflow` for a count.
    #[error("{0:?} does not fit the series")]
    Precision(Precision),
    /// A time outside the years 0 to 9999.
    #[error("the instant {0} is outside the years 0 to 9999")]
    Instant(Instant),
    /// A window that ends before it starts.
    #[error("a window ends before it starts")]
    Bounds,
    /// A negative count, a magnitude of 10^38 or more, or an overflow that is not 0.
    #[error("{0} is not a value that the series can have")]
    Value(i128),
    /// Members for a count or a sum, or a total for a distinct count.
    #[error("an entry's content does not fit its series")]
    Content,
    /// A capability, or a window's mark, is listed twice.
    #[error("it repeats a {0}")]
    Repeated(&'static str),
    /// An item that was not asked for, is out of order, or is too large.
    #[error("an item does not fit the lookup or the span")]
    Item,
    /// A payload's token is too long.
    #[error("a token is longer than 2 KiB")]
    Token,
}

/// What is wrong with a call.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCall {
    /// The instance has not prepared this plan, or has released it.
    #[error("plan {0} is not prepared")]
    UnpreparedPlan(PlanId),
    /// A touch names a series that its event's plan lacks.
    #[error("the plan has no series {0}")]
    UnknownSeries(u32),
    /// The events' counts of touches do not add up to the batch's.
    #[error("the events do not account for exactly the batch's touches")]
    TouchCount,
    /// A batch for `read` has a change or a claim.
    #[error("a read may have no change and no claim")]
    WriteInRead,
    /// An argument is outside the contract's limits on this.
    #[error("it is outside the limits on {0}")]
    OutOfBounds(&'static str),
}
