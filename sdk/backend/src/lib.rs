//! Write a Velocity storage backend in Rust.
