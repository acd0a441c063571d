//! The velocity command.
