//! What the benchmark program and the Criterion benchmarks share.

pub mod embedded;
