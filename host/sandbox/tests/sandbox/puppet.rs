// SPDX-License-Identifier: BSD-3-Clause
//! Drives the component in `tests/puppet`.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use velocity_sandbox::contract::Scope;
use velocity_sandbox::{
    Component, Fault, Hooks, Instance, Limits, Sandbox, Settings, SettingsBuilder,
};

pub(crate) static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let built = velocity_guest_build::build(&["velocity-sandbox-puppet"]).unwrap();
    std::fs::read(&built[0]).unwrap()
});
pub(crate) static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new(None).unwrap());
pub(crate) static COMPONENT: LazyLock<Component> = LazyLock::new(|| SANDBOX.load(&BYTES).unwrap());

/// Long enough that only a hang reaches it, however busy the machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn limits() -> Limits {
    Limits { call_time: PATIENCE, ..Limits::default() }
}

pub(crate) fn settings() -> SettingsBuilder {
    Settings::builder("puppet").limits(limits())
}

pub(crate) async fn try_open(settings: SettingsBuilder) -> Result<Instance, Fault> {
    COMPONENT.open(&Arc::new(settings.build().unwrap())).await
}

pub(crate) struct Puppet(pub(crate) Instance);

impl Puppet {
    pub(crate) async fn open(settings: SettingsBuilder) -> Self {
        Self(try_open(settings).await.unwrap())
    }

    pub(crate) async fn open_with(settings: SettingsBuilder, hooks: Hooks) -> Self {
        Self(COMPONENT.open_with(&Arc::new(settings.build().unwrap()), &hooks).await.unwrap())
    }

    pub(crate) async fn attempt(&mut self, command: &str) -> Result<String, Fault> {
        let purged = self.0.purge(command, &Scope::Namespace, None).await?;
        Ok(String::from_utf8(purged.cursor.unwrap()).unwrap())
    }

    /// The output of a command that must work.
    pub(crate) async fn does(&mut self, command: &str) -> String {
        self.attempt(command).await.unwrap_or_else(|fault| panic!("{command}: {fault}"))
    }

    /// The command must give the guest an error with this text, and leave the instance alive.
    pub(crate) async fn is_refused(&mut self, command: &str, reason: &str) {
        match self.attempt(command).await {
            Err(Fault::Backend(error)) if error.message.contains(reason) => {
                assert!(!self.0.is_spent())
            }
            other => panic!("{command}: expected {reason:?}, but got {other:?}"),
        }
    }

    /// The fault of a command that must end the instance.
    pub(crate) async fn dies_of(&mut self, command: &str) -> Fault {
        let fault = self.attempt(command).await.unwrap_err();
        assert!(self.0.is_spent() && fault.leaves_outcome_unknown(), "{command}: {fault}");
        assert_eq!(self.0.check_health().await, Err(Fault::Spent));
        fault
    }

    pub(crate) async fn connects(&mut self, port: u16) {
        self.does(&format!("tcp connect 127.0.0.1 {port}")).await;
    }

    /// Sends the text to an echo server, and checks that it comes back.
    pub(crate) async fn echoes(&mut self, text: &str) {
        self.does(&format!("tcp send {text}")).await;
        let mut echo = String::new();
        while echo.len() < text.len() {
            let part = self.does("tcp receive 100 60000").await;
            assert!(!part.is_empty(), "closed after {echo:?}");
            echo += &part;
        }
        assert_eq!(echo, text);
    }

    pub(crate) async fn notices_an_arrival(&mut self) {
        let noticed = async {
            while self.does("tcp is-idle").await == "true" {
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(PATIENCE, noticed).await.unwrap();
    }
}
