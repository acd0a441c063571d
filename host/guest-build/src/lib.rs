// SPDX-License-Identifier: BSD-3-Clause
//! Builds this workspace's backend crates into components, from a build script or from a test.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, io};

const TARGET: &str = "wasm32-wasip2";
const PROFILE: &str = "guest";

/// How the names begin of the variables that describe the outer build. They would compile guests
/// for the wrong machine, lint them, or rebuild them whenever the outer command changes.
const OUTER_VARIABLES: [&str; 6] = [
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

/// Why there are no components.
#[derive(thiserror::Error)]
pub enum BuildError {
    /// `cargo` or `rustc` did not start.
    #[error("cannot run {0}: {1}")]
    Tool(String, io::Error),
    /// The toolchain lacks the standard library for components.
    #[error("Rust's {TARGET} target is not installed; run `rustup target add {TARGET}`")]
    MissingTarget,
    /// Cargo failed, with this output.
    #[error("the components do not build:\n{0}")]
    Cargo(String),
    /// The package built, but not into a component.
    #[error("{0} gave no component; its manifest needs `crate-type = [\"cdylib\"]`")]
    NoComponent(String),
}

/// Build scripts and tests print errors with `Debug`, which would mangle the compiler's output.
impl std::fmt::Debug for BuildError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// The directory of the workspace's `Cargo.toml`.
pub fn workspace_root() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).expect("this crate is in the workspace's `host` directory")
}

/// Builds the packages, if they have changed, and gives the path of each one's `.wasm`, in order.
///
/// All callers share `target/guests`, so a guest is built once for debug, release, lints and tests.
/// It is not the outer build's directory, whose lock a build script could never get.
pub fn build(packages: &[impl AsRef<str>]) -> Result<Vec<PathBuf>, BuildError> {
    let directory = workspace_root().join("target/guests");
    let mut cargo = tool("CARGO", "cargo");
    cargo.args(["build", "--lib", "--target", TARGET, "--profile", PROFILE]);
    cargo.args(packages.iter().flat_map(|package| ["--package", package.as_ref()]));
    cargo.env("CARGO_TARGET_DIR", &directory).env("CARGO_BUILD_BUILD_DIR", &directory);

    let built = run(&mut cargo)?;
    if !built.status.success() {
        require_target()?;
        return Err(BuildError::Cargo(String::from_utf8_lossy(&built.stderr).into_owned()));
    }
    let component_of = |package: &str| {
        let file = format!("{}.wasm", package.replace('-', "_"));
        let path = directory.join(TARGET).join(PROFILE).join(file);
        path.is_file().then_some(path).ok_or_else(|| BuildError::NoComponent(package.into()))
    };
    packages.iter().map(|package| component_of(package.as_ref())).collect()
}

fn require_target() -> Result<(), BuildError> {
    let printed =
        run(tool("RUSTC", "rustc").args(["--print", "target-libdir", "--target", TARGET]))?;
    let is_installed = Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir();
    is_installed.then_some(()).ok_or(BuildError::MissingTarget)
}

/// The outer build's own tool, so that both builds use one toolchain.
fn tool(variable: &str, name: &str) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| name.into()));
    command.current_dir(workspace_root());
    for (inherited, _) in env::vars_os() {
        if OUTER_VARIABLES.iter().any(|start| inherited.to_string_lossy().starts_with(start)) {
            command.env_remove(inherited);
        }
    }
    command
}

fn run(command: &mut Command) -> Result<Output, BuildError> {
    let name = command.get_program().to_string_lossy().into_owned();
    command.output().map_err(|error| BuildError::Tool(name, error))
}
