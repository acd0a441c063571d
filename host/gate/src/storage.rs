// SPDX-License-Identifier: BSD-3-Clause
//! What the gate asks of a backend.

use tokio::time::Instant;
use velocity_engine::{Decision, Failure, Miss, Store};
use velocity_sandbox::Capabilities;
use velocity_sandbox::contract::records::{Commit, Found, Lookup, Page, Span};
use velocity_sandbox::contract::{Payload, Upload};

/// Declares the trait, and has [`Store`] meet it with its own methods of the same names.
macro_rules! storage {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        /// The calls of a [`Store`], so that something else can stand between it and the gate.
        pub trait Storage: Clone + Send + Sync + 'static {
            /// As [`Store::capabilities`].
            fn capabilities(&self) -> Capabilities;
            $(
                #[doc = concat!("As [`Store::", stringify!($name), "`].")]
                fn $name(&self, $($argument: $type),*) -> impl Future<Output = $output> + Send;
            )*
        }

        impl Storage for Store {
            fn capabilities(&self) -> Capabilities {
                Store::capabilities(self)
            }
            $(
                fn $name(&self, $($argument: $type),*) -> impl Future<Output = $output> + Send {
                    Store::$name(self, $($argument),*)
                }
            )*
        }
    };
}

storage! {
    fn get(lookup: Lookup, deadline: Instant) -> Result<Found, Failure>;
    fn commit(commit: Commit, deadline: Instant) -> Result<Decision, Miss>;
    fn scan(span: Span) -> Result<Page, Failure>;
    fn begin_upload(name: String, length: u64) -> Result<Upload, Failure>;
    fn write_chunk(upload: Upload, index: u32, chunk: Vec<u8>) -> Result<String, Failure>;
    fn finish_upload(upload: Upload, chunks: Vec<String>) -> Result<Payload, Failure>;
    fn read_payload(payload: Payload, offset: u64, length: u32) -> Result<Option<Vec<u8>>, Failure>;
    fn delete_payload(name: &str) -> Result<(), Failure>;
}
