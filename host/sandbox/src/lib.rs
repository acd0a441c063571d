//! Runs Velocity's backend components under grants and limits.
