//! Velocity's Version Gate.
