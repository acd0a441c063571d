// SPDX-License-Identifier: BSD-3-Clause
//! Real stores on loopback, for tests and benchmarks.
//!
//! Each server gets a free port and a fresh directory, and ends when it is dropped. A server that
//! is missing or does not start is a panic, never a skip; `make servers` installs them.

mod aws;
mod certificates;
mod pgbouncer;
mod port;
mod postgres;
mod postgres_tools;
mod process;
mod proxy;
mod redis;
mod redis_cluster;
mod redis_sentinel;

pub use aws::{AWS_OPTIONS, AwsMock, Dynoxide, Message, Minio, Move};
pub use certificates::Certificates;
pub use pgbouncer::PgBouncer;
pub use port::Port;
pub use postgres::Postgres;
pub use process::{Process, wait_until};
pub use proxy::{LinkMode, Proxy};
pub use redis::RedisServer;
pub use redis_cluster::RedisCluster;
pub use redis_sentinel::RedisSentinel;
