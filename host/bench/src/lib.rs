//! Measures Velocity against hand-written baselines.
