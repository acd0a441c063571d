// SPDX-License-Identifier: BSD-3-Clause
//! Keeps the keys and the certificate in step with their files.

mod keys;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;
use velocity_engine::PATIENCE_BEFORE_LOSS;
use velocity_server::{ApiKeys, Tls};

pub(crate) use self::keys::KeyFile;
use crate::config::Certificate;

/// What becomes of valid content.
#[derive(Debug, PartialEq, Eq)]
enum Verdict {
    Loaded,
    /// It may be the first part of a file whose writer is slow.
    Waits,
}

/// Dropping it ends the watching.
pub(crate) struct Reloads {
    tasks: JoinSet<()>,
    failing: Family<[(&'static str, &'static str); 1], Gauge>,
}

impl Reloads {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let failing = Family::default();
        let help = "Whether a watched file is faulty, so that its earlier content is in service";
        registry.register("reload_failing", help, failing.clone());
        Self { tasks: JoinSet::new(), failing }
    }

    pub(crate) fn keys(&mut self, mut file: KeyFile, accepted: Arc<ApiKeys>) {
        self.watch("keys", vec![file.path.clone()], move |files, age| {
            let verdict = file.offer(&files[0], age)?;
            if verdict == Verdict::Loaded {
                accepted.replace(file.keys.clone());
            }
            Ok(verdict)
        });
    }

    /// Every change waits, since a chain that is cut between two certificates looks whole.
    pub(crate) fn certificate(&mut self, Certificate { tls, chain, key }: Certificate) {
        self.watch("certificate", vec![chain, key], move |files, age| {
            if age < PATIENCE_BEFORE_LOSS {
                Tls::new(&files[0], &files[1])?;
                return Ok(Verdict::Waits);
            }
            tls.replace(&files[0], &files[1])?;
            Ok(Verdict::Loaded)
        });
    }

    fn watch(
        &mut self,
        what: &'static str,
        paths: Vec<PathBuf>,
        mut load: impl FnMut(&[Vec<u8>], Duration) -> anyhow::Result<Verdict> + Send + 'static,
    ) {
        let failing = self.failing.get_or_create(&[("what", what)]).clone();
        self.tasks.spawn(async move {
            watch::watch(&paths, |contents, age| {
                let files = contents.as_ref().map_err(|reason| anyhow::anyhow!("{reason}"));
                let loaded = files.and_then(|files| load(files, age));
                failing.set(loaded.is_err().into());
                match loaded {
                    Ok(Verdict::Waits) => return false,
                    Ok(Verdict::Loaded) => tracing::info!(what, "loaded"),
                    Err(error) => {
                        tracing::error!(what, %error, "cannot reload, so nothing changes")
                    }
                }
                true
            })
            .await
        });
    }
}
