//! Velocity's Redis backend.
