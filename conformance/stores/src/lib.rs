//! Real stores on loopback, for tests and benchmarks.
