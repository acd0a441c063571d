// SPDX-License-Identifier: BSD-3-Clause
//! `secrets`: the current value of a credential that the configuration names.

use super::log::{self, Level};
use crate::bindings::velocity::backend::secrets;
use crate::guest::GuestState;

impl secrets::Host for GuestState {
    fn get(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        Ok(self.settings.reveal(&name).unwrap_or_else(|error| {
            let message = format!("cannot read the file of secret {name:?}: {error}");
            log::write(&self.settings, Level::Error, &message);
            None
        }))
    }
}
