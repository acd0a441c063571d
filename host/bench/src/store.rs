// SPDX-License-Identifier: BSD-3-Clause
//! A store on loopback, with its default settings.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use velocity_test_stores::{Dynoxide, Minio, Postgres, RedisServer};

pub(crate) enum Store {
    Memory,
    Redis(RedisServer),
    Postgres(Postgres),
    DynamoDb(Dynoxide),
    S3(Minio),
}

impl Store {
    pub(crate) fn redis() -> Self {
        Self::Redis(RedisServer::start())
    }

    pub(crate) fn postgres() -> Self {
        Self::Postgres(Postgres::start())
    }

    pub(crate) fn dynamodb() -> Self {
        Self::DynamoDb(Dynoxide::start())
    }

    pub(crate) fn s3() -> Self {
        Self::S3(Minio::start())
    }

    /// Its entry under `backends` in a configuration.
    pub(crate) fn backend(&self) -> Value {
        match self {
            Self::Memory => json!({"component": "memory"}),
            Self::Redis(redis) => json!({"component": "redis", "url": redis.url()}),
            Self::Postgres(postgres) => json!({"component": "postgres", "url": postgres.url()}),
            Self::DynamoDb(dynoxide) => on_aws("dynamodb", dynoxide.url(), dynoxide.options()),
            Self::S3(minio) => on_aws("s3", minio.url(), minio.options()),
        }
    }

    pub(crate) fn process_id(&self) -> Option<u32> {
        match self {
            Self::Redis(redis) => Some(redis.process_id()),
            Self::Postgres(postgres) => Some(postgres.process_id()),
            Self::Memory | Self::DynamoDb(_) | Self::S3(_) => None,
        }
    }

    pub(crate) fn bytes(&self) -> Option<f64> {
        match self {
            Self::Redis(redis) => redis.info("used_memory"),
            Self::Postgres(postgres) => {
                postgres.sql("select pg_database_size(current_database())").parse().ok()
            }
            Self::Memory | Self::DynamoDb(_) | Self::S3(_) => None,
        }
    }
}

fn on_aws(component: &str, url: String, options: Vec<(&str, &str)>) -> Value {
    json!({"component": component, "url": url, "options": BTreeMap::from_iter(options)})
}
