// SPDX-License-Identifier: BSD-3-Clause
//! `velocity export`.

use std::path::PathBuf;

use anyhow::anyhow;
use hyper::Method;
use serde_json::Value;

use super::load::unmovable;
use crate::client::{ClientOptions, Output, Problem};
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Export {
    /// Where to write; a file appears only once it is whole
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Export this backend, not each feature's own
    #[arg(long)]
    backend: Option<String>,
    #[command(flatten)]
    server: ClientOptions,
}

impl Export {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.server
            .run(async |client| {
                let mut out = Output::create(&self.output)?;
                let call = client.call(Method::GET, &["export"]).parameter("backend", self.backend);
                let reply = call.patient().send().await?;
                let mut notes = Notes::default();
                let saved = reply.save(&mut out, |chunk| notes.read(chunk)).await;
                if let Some(json) = notes.problem {
                    return Err(Exit::Unavailable.because(Problem { json }));
                }
                saved?;
                let cut = || Exit::Unavailable.because(anyhow!("the export has no last line"));
                let end = notes.end.ok_or_else(cut)?;
                out.finish()?;

                let summary = |end: &Value| format!("{} entries exported", end["entries"]);
                if self.output.as_os_str() == "-" {
                    eprintln!("{}", summary(&end));
                } else {
                    client.show(&end, summary)?;
                }
                if end["unmovable"] == 0 {
                    return Ok(());
                }
                Err(Exit::Partial.because(anyhow!("a part of the data cannot move")))
            })
            .await
    }
}

/// The lines of an export that speak of the export itself.
#[derive(Default)]
struct Notes {
    line: Vec<u8>,
    end: Option<Value>,
    problem: Option<Value>,
}

impl Notes {
    fn read(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                continue;
            }
            if let Some(entry) = self.note("unmovable") {
                eprintln!("{}", unmovable(&entry));
            }
            (self.end, self.problem) = (self.note("end"), self.note("problem"));
            self.line.clear();
        }
    }

    /// Only a line that begins with the name is parsed, which leaves the entries alone.
    fn note(&self, name: &str) -> Option<Value> {
        self.line.strip_prefix(b"{\"")?.strip_prefix(name.as_bytes())?;
        Some(serde_json::from_slice::<Value>(&self.line).ok()?.get_mut(name)?.take())
    }
}
