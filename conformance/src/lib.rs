//! Certifies Velocity backend components.
