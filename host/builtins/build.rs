// SPDX-License-Identifier: BSD-3-Clause
//! Builds every crate in `backends/`, and lists the components for the library to embed.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

/// All that a built-in backend is made from, relative to the workspace.
const SOURCES: [&str; 6] =
    ["backends", "sdk/aws", "sdk/backend", "wit", "Cargo.toml", "Cargo.lock"];

fn main() -> Result<(), Box<dyn Error>> {
    let workspace = velocity_guest_build::workspace_root();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }

    let mut names = Vec::new();
    for entry in fs::read_dir(workspace.join("backends"))? {
        let entry = entry?;
        if entry.path().join("Cargo.toml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    let packages: Vec<_> = names.iter().map(|name| format!("velocity-backend-{name}")).collect();

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut table = String::new();
    for (name, built) in names.iter().zip(velocity_guest_build::build(&packages)?) {
        // Another build may replace the shared file while this one is embedding it.
        let copy = out.join(name).with_extension("wasm");
        fs::copy(built, &copy)?;
        writeln!(table, "({name:?}, include_bytes!({copy:?})),")?;
    }
    Ok(fs::write(out.join("components.rs"), format!("&[{table}]"))?)
}
