// SPDX-License-Identifier: BSD-3-Clause
//! Keeps the keys and the certificate in step with their files.

use std::path::PathBuf;
use std::sync::Arc;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;
use velocity_document::Source;
use velocity_server::ApiKeys;

use crate::config::{self, Certificate};
use crate::watch::Watch;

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

    pub(crate) fn keys(&mut self, config: PathBuf, accepted: Arc<ApiKeys>) {
        let name = config.display().to_string();
        self.watch("keys", vec![config], move |files| {
            let source = Source::new(&name, files.concat());
            accepted.replace(config::read_keys(&source, &config::environment)?);
            Ok(())
        });
    }

    pub(crate) fn certificate(&mut self, Certificate { tls, chain, key }: Certificate) {
        self.watch("certificate", vec![chain, key], move |files| {
            Ok(tls.replace(&files[0], &files[1])?)
        });
    }

    fn watch(
        &mut self,
        what: &'static str,
        paths: Vec<PathBuf>,
        apply: impl Fn(&[Vec<u8>]) -> anyhow::Result<()> + Send + 'static,
    ) {
        let failing = self.failing.get_or_create(&[("what", what)]).clone();
        self.tasks.spawn(async move {
            let mut watch = Watch::new(paths);
            loop {
                let files = watch.next().await.map_err(anyhow::Error::msg);
                let applied = files.and_then(|files| apply(&files));
                failing.set(applied.is_err().into());
                match applied {
                    Ok(()) => tracing::info!(what, "loaded"),
                    Err(error) => {
                        tracing::error!(what, %error, "cannot reload, so nothing changes")
                    }
                }
            }
        });
    }
}
