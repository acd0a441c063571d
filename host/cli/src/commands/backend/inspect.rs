// SPDX-License-Identifier: BSD-3-Clause
//! `velocity backend inspect`.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use velocity_sandbox::contract::ErrorKind;
use velocity_sandbox::{Capabilities, Component, Fault, Hooks, LinkFault, Links, Settings};

use crate::config::Code;
use crate::setup::Loader;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// A .wasm file, or the name of a built-in backend
    component: String,
    /// A URL, for a backend that declares nothing without one; it is not contacted
    #[arg(long)]
    url: Option<String>,
    /// An option for the backend
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
}

impl Inspect {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let settings = self.settings()?;
        let built_in = velocity_builtins::get(&self.component);
        let code =
            built_in.map_or_else(|| Code::File(self.component.clone().into()), Code::BuiltIn);
        // The error quotes its own source, which a chain of causes would repeat.
        let component = Loader::new()?.load(code).map_err(|error| anyhow!("{error}"))?;

        let mut out = io::stdout();
        writeln!(out, "SHA-256: {}", component.sha256())?;
        for (heading, names) in [("Exports", component.exports()), ("Imports", component.imports())]
        {
            writeln!(out, "\n{heading}:")?;
            names.iter().try_for_each(|name| writeln!(out, "  {}", name.escape_debug()))?;
        }
        let is_bare = self.url.is_none() && self.option.is_empty();
        match declared(&component, settings).await {
            Ok(capabilities) => {
                writeln!(out, "\nCapabilities, before it has reached a store:")?;
                for (name, value) in capabilities.iter() {
                    writeln!(out, "  {:<30}{value}", name.escape_debug().to_string())?;
                }
            }
            Err(Fault::Backend(error)) if is_bare && error.kind == ErrorKind::Misconfigured => {
                writeln!(
                    out,
                    "\nTo see its capabilities, add --url or --option: {}",
                    error.message
                )?;
            }
            Err(fault) => return Err(anyhow!("the backend cannot be opened: {fault}")),
        }
        Ok(())
    }

    fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = Settings::builder(&self.component);
        if let Some(url) = &self.url {
            settings = settings.url(url);
        }
        for option in &self.option {
            // The error does not quote the argument, which may be a credential.
            let (name, value) =
                option.split_once('=').context("--option takes a name, `=` and a value")?;
            settings = settings.option(name, value);
        }
        settings.build().map_err(|error| anyhow!("{error}"))
    }
}

/// Opens the component with its links down, since whoever inspects it does not trust it yet.
async fn declared(component: &Component, settings: Settings) -> Result<Capabilities, Fault> {
    let links = Links::default();
    links.set(LinkFault::Refuse);
    let hooks = Hooks { links: Some(links), ..Hooks::default() };
    component.open_with(&Arc::new(settings), &hooks).await?.capabilities().await
}
