// SPDX-License-Identifier: BSD-3-Clause
//! Commands for the `tcp` import. They act on the newest connection, and all stay open.

use std::cell::RefCell;

use crate::Outcome;
use crate::bindings::velocity::backend::tcp::Connection;

const PATIENT_MS: u32 = 60_000;

thread_local! {
    static CONNECTIONS: RefCell<Vec<Connection>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn run(words: &[&str]) -> Outcome {
    CONNECTIONS.with_borrow_mut(|connections| {
        match (words, connections.last()) {
            (["connect", host, port], _) => {
                connections.push(Connection::connect(host, port.parse()?, PATIENT_MS)?)
            }
            (["close"], _) => drop(connections.pop()),
            (["start-tls"], Some(newest)) => {
                return Ok(format!("{:?}", newest.start_tls(PATIENT_MS)?));
            }
            (["send", text], Some(newest)) => newest.send(text.as_bytes(), PATIENT_MS)?,
            (["receive", limit, timeout_ms], Some(newest)) => {
                return Ok(String::from_utf8(
                    newest.receive(limit.parse()?, timeout_ms.parse()?)?,
                )?);
            }
            (["is-idle"], Some(newest)) => return Ok(newest.is_idle().to_string()),
            _ => return Err("unknown command, or no connection".into()),
        }
        Ok(String::new())
    })
}
