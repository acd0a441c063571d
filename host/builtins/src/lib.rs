//! The backend components that ship inside Velocity's binaries.
