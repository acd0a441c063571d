// SPDX-License-Identifier: BSD-3-Clause
//! Finds PostgreSQL's programs, and runs them as a user whom they accept.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::geteuid;
use tempfile::TempDir;

/// The user and the group `nobody`, for servers that refuse to run as root.
const NOBODY: u32 = 65_534;

/// A fresh directory that belongs to the user who runs a server.
#[derive(Debug)]
pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        let directory = TempDir::new().expect("a temporary directory");
        hand_over(directory.path());
        Self(directory)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Empty if there is no such file.
    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path().join(name)).unwrap_or_default()).into_owned()
    }

    /// Only the server's user can read the file, as PostgreSQL demands of a key.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::write(&path, contents).expect("a file for the server");
        fs::set_permissions(&path, Permissions::from_mode(0o600)).expect("a private file");
        hand_over(&path);
    }

    /// A command that runs here, as the directory's owner.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(&program);
        if geteuid().is_root() {
            command = Command::new("setpriv");
            command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]);
            command.arg("--clear-groups").arg(program);
        }
        command.current_dir(self.path());
        command
    }
}

fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).expect("a change of owner");
    }
}

/// The program from the PATH, or else from where Debian keeps its servers, newest first.
pub(crate) fn program(name: &str) -> PathBuf {
    let mut debian: Vec<_> = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"))
        .collect();
    debian.sort();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut directories = std::env::split_paths(&path).chain(debian.into_iter().rev());
    // Debian's PATH has only slow wrappers of the clients, so the server shows where to look.
    let initdb = directories.find_map(|directory| directory.join("initdb").canonicalize().ok());
    initdb.expect("PostgreSQL is missing; `make servers` installs it").with_file_name(name)
}

/// What a command prints. It must succeed.
pub(crate) fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
