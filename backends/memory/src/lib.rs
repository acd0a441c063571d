//! Velocity's in-memory backend.
