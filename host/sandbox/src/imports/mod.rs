// SPDX-License-Identifier: BSD-3-Clause
//! Everything that a component can call, one module for each capability.

pub(crate) mod http;
pub(crate) mod log;
mod output;
mod secrets;
pub(crate) mod tcp;
pub(crate) mod wasi;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::velocity::backend as generated;
use crate::guest::GuestState;

pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<GuestState>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    generated::tcp::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    generated::log::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    generated::secrets::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}
