// SPDX-License-Identifier: BSD-3-Clause
//! The exports for counting. The option `answer` picks how they break the contract.

use std::sync::OnceLock;

use crate::bindings::exports::velocity::backend::counters::{
    self, Batch, Outcome, Precision, Purged, Reading, Reply, Scope, Status,
};
use crate::bindings::exports::velocity::backend::lifecycle::{self, Capability, Settings};
use crate::bindings::exports::velocity::backend::seeding::{self, Content, Entry, Mark, Page};
use crate::bindings::velocity::backend::types::{Error, ErrorKind, Hash, Int128, Plan};
use crate::commands;

pub(crate) static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub(crate) struct Puppet;

pub(crate) fn answer() -> &'static str {
    let options = &SETTINGS.get().unwrap().options;
    options.iter().find(|(name, _)| name == "answer").map_or("rightly", |(_, value)| value)
}

fn error(message: String) -> Error {
    Error { kind: ErrorKind::Other, message }
}

fn leak() -> Error {
    error(format!("{:?}", SETTINGS.get().unwrap()))
}

impl lifecycle::Guest for Puppet {
    fn open(settings: Settings) -> Result<(), Error> {
        SETTINGS.set(settings).unwrap();
        if answer() == "refusal" { Err(leak()) } else { Ok(()) }
    }

    fn capabilities() -> Vec<Capability> {
        let copies = if answer() == "too-many" { 2 } else { 1 };
        vec![Capability { name: "puppetry".into(), value: 7 }; copies]
    }

    fn check_health() -> Result<(), Error> {
        Ok(())
    }

    fn sweep(now: Option<i64>) -> Result<bool, Error> {
        Ok(now.is_some())
    }
}

impl counters::Guest for Puppet {
    fn prepare(_: u32, _: Plan) -> Result<(), Error> {
        Ok(())
    }

    fn release(_: u32) {}

    fn activate(_: u32, _: Option<i64>) -> Result<(), Error> {
        Ok(())
    }

    /// Right for series of one window.
    fn apply(batch: Batch) -> Result<Reply, Error> {
        let touches = batch.touches.len();
        let (status, outcomes, readings) = match answer() {
            "too-few" => (Status::Applied, touches - 1, touches),
            "too-many" => (Status::Applied, touches, touches + 1),
            "enormous" => (Status::Applied, touches, 2_000_000),
            "leak" => (Status::Failed(0), touches, 0),
            _ => (Status::Applied, touches, touches),
        };
        let value = Int128 { high: 0, low: 1 };
        let reading = Reading {
            value,
            precision: Precision::Exact,
            start: 0,
            end: 1,
            partial: false,
            seeded: false,
        };
        Ok(Reply {
            outcomes: vec![Outcome { status, as_of: 1 }; outcomes],
            readings: vec![reading; readings],
            errors: vec![leak()],
        })
    }

    /// Always wrong: a read applies nothing.
    fn read(batch: Batch) -> Result<Reply, Error> {
        Self::apply(batch)
    }

    fn purge(command: String, _: Scope, _: Option<Vec<u8>>) -> Result<Purged, Error> {
        let output = commands::run(&command).map_err(|failure| error(failure.to_string()))?;
        Ok(Purged { erased: 0, cursor: Some(output.into_bytes()) })
    }
}

impl seeding::Guest for Puppet {
    fn seed(_: u32, _: Vec<Entry>, _: Option<i64>) -> Result<(), Error> {
        Ok(())
    }

    fn export_page(_: u32, cursor: Option<Vec<u8>>, _: Option<i64>) -> Result<Page, Error> {
        let series = u32::from(answer() == "too-many");
        let content = Content::Total(Int128 { high: 0, low: 1 });
        let entry = Entry { series, subject: Hash { high: 0, low: 0 }, per: None, at: 0, content };
        Ok(Page { entries: vec![entry], cursor })
    }

    fn marks(_: u32, _: Option<i64>) -> Result<Vec<Mark>, Error> {
        Ok(vec![Mark { series: 0, window: 0, since: 0 }; usize::from(answer() != "too-few")])
    }

    fn backdate(_: u32, _: Vec<Mark>, _: Option<i64>) -> Result<(), Error> {
        Ok(())
    }
}
