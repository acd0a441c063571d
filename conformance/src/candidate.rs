// SPDX-License-Identifier: BSD-3-Clause
//! The backend that is being certified.

use std::sync::Arc;

use velocity_sandbox::{
    Component, Fault, Hooks, Instance, Interface, Settings, SettingsBuilder, SettingsError,
};

/// A component, with the settings that reach its store.
#[derive(Debug)]
pub struct Candidate {
    component: Component,
    given: SettingsBuilder,
    settings: Arc<Settings>,
}

impl Candidate {
    /// Reports call the candidate by the name in its settings.
    pub fn new(component: Component, settings: SettingsBuilder) -> Result<Self, SettingsError> {
        Ok(Self { component, settings: Arc::new(settings.clone().build()?), given: settings })
    }

    pub(crate) fn name(&self) -> &str {
        self.settings.name()
    }

    pub(crate) fn sha256(&self) -> &str {
        self.component.sha256()
    }

    pub(crate) fn has(&self, interface: Interface) -> bool {
        self.component.has(interface)
    }

    pub(crate) async fn open(&self, hooks: &Hooks) -> Result<Instance, Fault> {
        self.component.open_with(&self.settings, hooks).await
    }

    pub(crate) fn with_option(&self, name: &str, value: &str) -> Result<Self, SettingsError> {
        Self::new(self.component.clone(), self.given.clone().option(name, value))
    }
}
