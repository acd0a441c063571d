//! Velocity's S3 backend.
