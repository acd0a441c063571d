// SPDX-License-Identifier: BSD-3-Clause
//! Which files are taken as backends, and where their compiled code is kept.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use velocity_sandbox::contract::Scope;
use velocity_sandbox::{Fault, Interface, LoadError, Sandbox};

use crate::logging;
use crate::puppet::{BYTES, COMPONENT, SANDBOX, settings};

const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

/// The puppet as if built from other WIT. The names are equally long, so no offset moves.
fn renamed(from: &str, to: &str) -> Vec<u8> {
    let mut bytes = BYTES.clone();
    let places =
        BYTES.windows(from.len()).enumerate().filter(|(_, found)| *found == from.as_bytes());
    for (at, _) in places {
        bytes[at..at + from.len()].copy_from_slice(to.as_bytes());
    }
    bytes
}

#[test]
fn a_component_describes_itself() {
    assert_eq!(COMPONENT.sha256(), hex::encode(Sha256::digest(&*BYTES)));
    assert!(COMPONENT.interfaces().eq(Interface::ALL.iter().copied()));
    assert!(COMPONENT.exports().contains(&Interface::Counters.to_string()));
    assert!(COMPONENT.imports().iter().any(|name| name.starts_with("wasi:sockets/tcp@")));
}

#[test]
fn what_is_no_backend_is_refused_with_what_was_expected() {
    for (bytes, message) in [
        (b"".as_slice(), "not WebAssembly"),
        (b"(component)", "not WebAssembly"),
        (b"\0asm\x01\0\0\0", "core module"),
        (&BYTES[..1000], "damaged"),
        (EMPTY_COMPONENT, "exports velocity:backend/lifecycle@"),
        (&renamed("/counters@1.", "/counters@2."), "uses \"velocity:backend/counters@2."),
        (&renamed("check-health", "check-wealth"), "no function `check-health`"),
        (&renamed("as-of", "as-at"), "`apply` has another type"),
        (&renamed("backend/secrets", "backend/sockets"), "velocity:backend/sockets"),
    ] {
        let refusal = SANDBOX.load(bytes).unwrap_err().to_string();
        assert!(refusal.starts_with("expected ") && refusal.contains(message), "{refusal}");
    }
}

#[tokio::test]
async fn an_optional_interface_may_be_missing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, renamed("velocity:backend/counters", "somebody:backend/counters")).unwrap();
    let component = SANDBOX.load_file(file.path()).unwrap();
    assert!(component.has(Interface::Seeding) && !component.has(Interface::Counters));

    let mut instance = component.open(&Arc::new(settings().build().unwrap())).await.unwrap();
    let purged = instance.purge("acme", &Scope::Namespace, None).await;
    assert_eq!(purged, Err(Fault::MissingInterface(Interface::Counters)));
    assert_eq!(instance.check_health().await, Ok(()));
}

#[test]
fn a_missing_file_is_named() {
    let missing = tempfile::tempdir().unwrap().path().join("mine.wasm");
    assert!(
        matches!(SANDBOX.load_file(&missing), Err(LoadError::Unreadable { path, .. }) if path == missing)
    );
}

/// Compiles something, and tells whether the cache took it.
fn is_used_as_cache(directory: &Path) -> bool {
    Sandbox::new(Some(directory)).unwrap().load(EMPTY_COMPONENT).unwrap_err();
    fs::read_dir(directory.join("compiled-components")).unwrap().next().is_some()
}

#[test]
fn the_cache_is_private() {
    let parent =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap();
    let directory = parent.path().join("cache");
    assert!(is_used_as_cache(&directory));
    assert_eq!(directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_cache_that_others_can_change_is_not_used() {
    for exposed in ["", "compiled-components"] {
        let directory = tempfile::tempdir().unwrap();
        let lines = logging::watch(directory.path().display().to_string());
        let exposed = directory.path().join(exposed);
        fs::create_dir_all(&exposed).unwrap();
        fs::set_permissions(&exposed, Permissions::from_mode(0o770)).unwrap();
        assert!(!is_used_as_cache(directory.path()));
        assert!(lines()[0].contains("open to another user"));
    }
}
