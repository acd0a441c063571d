// SPDX-License-Identifier: BSD-3-Clause
//! `velocity init`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::CONFIG_FILE;
use crate::credentials::{self, FreshKey};
use crate::sample;

const CONFIG_TEMPLATE: &str = include_str!("../../templates/velocity.yaml");
const FEATURES_FILE: &str = "acme.yaml";
const SECRET_FILE: &str = "velocity.secret";

#[derive(clap::Args)]
pub(crate) struct Init {
    /// Where to write; it is created if need be
    #[arg(default_value = ".")]
    directory: PathBuf,
}

struct NewFile {
    name: &'static str,
    content: String,
    mode: u32,
}

impl Init {
    pub(super) fn run(self) -> anyhow::Result<()> {
        let key = FreshKey::new()?;
        let config = CONFIG_TEMPLATE.replace("KEY_SHA256", &hex::encode(key.sha256));
        self.write(&[
            NewFile { name: CONFIG_FILE, content: config, mode: 0o644 },
            NewFile { name: FEATURES_FILE, content: sample::FEATURES.to_owned(), mode: 0o644 },
            NewFile { name: SECRET_FILE, content: credentials::random_text()? + "\n", mode: 0o600 },
        ])?;
        let config = self.directory.join(CONFIG_FILE);
        write!(
            io::stdout(),
            "Wrote {CONFIG_FILE}, {FEATURES_FILE} and {SECRET_FILE}.\n\
             Back the secret up, and keep it out of version control: counts cannot be read without it.\n\n\
             This key is shown only once, since the configuration holds only its hash:\n\n\
             API key: {key}\n\n\
             Start the service with:\n\n  velocity serve --config {config}\n",
            key = key.text,
            config = sample::shell_word(&config.to_string_lossy()),
        )?;
        Ok(())
    }

    /// Writes all of the files or none.
    fn write(&self, files: &[NewFile]) -> anyhow::Result<()> {
        let place = self.directory.display();
        let directory = Dir::create_ambient_dir_all(&self.directory, ambient_authority())
            .and_then(|()| Dir::open_ambient_dir(&self.directory, ambient_authority()))
            .with_context(|| format!("cannot use the directory {place}"))?;
        let names = files.iter().map(|file| file.name);
        let taken: Vec<_> = names.filter(|name| directory.symlink_metadata(name).is_ok()).collect();
        ensure!(
            taken.is_empty(),
            "nothing was written, since these already exist in {place}: {}; name another directory",
            taken.join(", ")
        );

        let mut created = Vec::new();
        let written = files.iter().try_for_each(|NewFile { name, content, mode }| {
            directory
                .open_with(name, OpenOptions::new().write(true).create_new(true).mode(*mode))
                .inspect(|_| created.push(name))
                .and_then(|mut file| file.write_all(content.as_bytes()).and(file.sync_all()))
                .with_context(|| format!("cannot write {name} in {place}"))
        });
        if written.is_err() {
            for name in created {
                // The failed write is the error worth reporting.
                let _ = directory.remove_file(name);
            }
        }
        written
    }
}
