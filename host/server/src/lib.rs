//! Velocity's HTTP API.
