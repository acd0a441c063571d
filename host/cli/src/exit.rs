// SPDX-License-Identifier: BSD-3-Clause
//! Exit codes, by which a script tells whether to go on, to fix something, or to try again.

use std::io;
use std::process::ExitCode;

use velocity_document::Mistakes;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Exit {
    /// Trying again will not help. Any error that names no other code has this one.
    Failed = 1,
    /// The command line is wrong.
    Usage = 2,
    /// The server answered, but a part of the work failed or was rejected.
    Partial = 3,
    /// The server or its store is unreachable, overloaded or too slow.
    Unavailable = 4,
}

#[derive(Debug, thiserror::Error)]
#[error("{reason:#}")]
struct Coded {
    exit: Exit,
    reason: anyhow::Error,
}

impl Exit {
    /// An error that ends the command with this code.
    pub(crate) fn because(self, reason: impl Into<anyhow::Error>) -> anyhow::Error {
        Coded { exit: self, reason: reason.into() }.into()
    }

    /// An error's code, and the reason that came with it.
    pub(crate) fn split(error: &anyhow::Error) -> (Self, &anyhow::Error) {
        error.downcast_ref().map_or((Self::Failed, error), |Coded { exit, reason }| (*exit, reason))
    }
}

/// Prints the error, and gives its code.
pub(crate) fn report(error: &anyhow::Error) -> ExitCode {
    // A reader such as `head` has seen enough, and needs no message.
    let reader_left = error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe);
    match error.downcast_ref::<Mistakes>() {
        // Mistakes begin with their file and line, where editors look for them.
        Some(mistakes) => eprintln!("{mistakes}"),
        None if reader_left => {}
        None => eprintln!("error: {error:#}"),
    }
    ExitCode::from(Exit::split(error).0 as u8)
}
