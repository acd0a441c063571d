// SPDX-License-Identifier: BSD-3-Clause
//! The ways in which a scenario ends early.

use velocity_sandbox::Fault;

/// Why a scenario did not pass.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Stop {
    /// The scenario does not apply to this backend.
    #[error("{0}")]
    Skip(String),
    /// The backend broke the contract.
    #[error("{0}")]
    Fail(String),
}

impl Stop {
    /// Puts the circumstances before a failure's reason.
    pub(crate) fn within(self, circumstances: &str) -> Self {
        match self {
            Self::Fail(reason) => Self::Fail(format!("{circumstances}, {reason}")),
            skip => skip,
        }
    }
}

pub(crate) type Verdict<T = ()> = Result<T, Stop>;

/// Fails the scenario with the message, unless the condition holds.
macro_rules! check {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verdict::Stop::Fail(format!($($message)+)));
        }
    };
}
pub(crate) use check;

/// Skips the scenario for the reason, unless the condition holds.
pub(crate) fn require(condition: bool, reason: &str) -> Verdict {
    if condition { Ok(()) } else { Err(Stop::Skip(reason.to_owned())) }
}

/// A call that has to succeed.
pub(crate) trait Called<T> {
    fn called(self, function: &str) -> Verdict<T>;
}

impl<T> Called<T> for Result<T, Fault> {
    fn called(self, function: &str) -> Verdict<T> {
        self.map_err(|fault| Stop::Fail(format!("`{function}` failed: {fault}")))
    }
}

/// The name of an enum's case, in lower case and without its type.
pub(crate) fn spelled(case: impl std::fmt::Debug) -> String {
    format!("{case:?}").rsplit("::").next().unwrap_or_default().to_lowercase()
}
