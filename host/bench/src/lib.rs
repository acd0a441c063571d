// SPDX-License-Identifier: BSD-3-Clause
//! What the benchmark program and the Criterion benchmarks share.

pub mod embedded;
