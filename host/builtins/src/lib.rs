// SPDX-License-Identifier: BSD-3-Clause
//! The backend components that ship inside Velocity's binaries: one for each crate in `backends/`.
//!
//! ```
//! assert!(velocity_builtins::names().any(|name| name == "memory"));
//! assert!(velocity_builtins::get("memory").is_some_and(|bytes| bytes.starts_with(b"\0asm")));
//! assert!(velocity_builtins::get("abacus").is_none());
//! ```

static COMPONENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The bytes of the component with this name, such as `redis`.
pub fn get(name: &str) -> Option<&'static [u8]> {
    COMPONENTS.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}

/// The name of every built-in component, in alphabetical order.
pub fn names() -> impl Iterator<Item = &'static str> {
    COMPONENTS.iter().map(|(name, _)| *name)
}
