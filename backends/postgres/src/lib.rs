//! Velocity's PostgreSQL backend.
