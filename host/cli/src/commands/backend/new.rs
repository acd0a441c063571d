// SPDX-License-Identifier: BSD-3-Clause
//! `velocity backend new`.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, bail, ensure};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use include_dir::{DirEntry, include_dir};

/// Its links lead to the example backend, the SDK and the contract, so the project needs no
/// checkout. A file whose name ends in `.in` has blanks to fill.
static TEMPLATE: include_dir::Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates/backend");

const MAX_NAME_LENGTH: usize = 40;

#[derive(clap::Args)]
pub(crate) struct New {
    /// The backend's name, and that of the directory to create
    #[arg(value_parser = name)]
    name: String,
}

fn name(text: &str) -> anyhow::Result<String> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    ensure!(
        (1..=MAX_NAME_LENGTH).contains(&text.len())
            && text.bytes().all(is_allowed)
            && !text.starts_with('-'),
        "expected 1 to {MAX_NAME_LENGTH} characters of a-z, 0-9, '-' and '_', such as my-store"
    );
    ensure!(text != "sdk", "that is the name of the SDK's own crate");
    Ok(text.to_owned())
}

impl New {
    pub(super) fn run(self) -> anyhow::Result<()> {
        let name = &self.name;
        let here = Dir::open_ambient_dir(".", ambient_authority())?;
        match here.create_dir(name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("nothing was written, since {name} already exists; choose another name")
            }
            created => created.with_context(|| format!("cannot create the directory {name}"))?,
        }
        if let Err(error) = here.open_dir(name).and_then(|project| self.write(&TEMPLATE, &project))
        {
            // The failed write is the error worth reporting.
            let _ = here.remove_dir_all(name);
            return Err(error).with_context(|| format!("cannot write the project {name}"));
        }
        write!(
            io::stdout(),
            "Wrote a backend that counts in its own memory. Build it and certify it with:\n\n  \
             cd {name}\n  \
             rustup target add wasm32-wasip2\n  \
             cargo build --release --target wasm32-wasip2\n  \
             velocity-tck {}\n\n\
             Its README.md says what is where, and how to serve with it.\n",
            self.component()
        )?;
        Ok(())
    }

    fn write(&self, template: &include_dir::Dir<'_>, project: &Dir) -> io::Result<()> {
        template.entries().iter().try_for_each(|entry| match entry {
            DirEntry::Dir(inner) => {
                project.create_dir(inner.path())?;
                self.write(inner, project)
            }
            DirEntry::File(file) if file.path().extension().is_some_and(|end| end == "in") => {
                let text = String::from_utf8_lossy(file.contents());
                project.write(file.path().with_extension(""), self.fill(&text))
            }
            DirEntry::File(file) => project.write(file.path(), file.contents()),
        })
    }

    fn fill(&self, text: &str) -> String {
        text.replace("{{name}}", &self.name)
            .replace("{{component}}", &self.component())
            .replace("{{version}}", env!("CARGO_PKG_VERSION"))
            .replace("{{rust}}", env!("CARGO_PKG_RUST_VERSION"))
    }

    /// Where the build leaves the component.
    fn component(&self) -> String {
        format!(
            "target/wasm32-wasip2/release/velocity_backend_{}.wasm",
            self.name.replace('-', "_")
        )
    }
}
