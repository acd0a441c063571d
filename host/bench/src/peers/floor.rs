// SPDX-License-Identifier: BSD-3-Clause
//! The fastest that any HTTP service on hyper could be: it reads the body and answers `{}`.

use std::net::Ipv4Addr;
use std::process::Command;

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use velocity_test_stores::Port;

use crate::figures::Figures;
use crate::traffic::Traffic;

pub(crate) fn measure(traffic: Traffic) -> Result<Figures> {
    let (port, mut command) = (Port::reserve(), Command::new(std::env::current_exe()?));
    command.arg(format!("--serve-floor={port}"));
    super::load_server(&mut command, &port, &traffic.requests("acme", "record"))
}

#[tokio::main]
pub(crate) async fn serve(port: u16) -> Result<()> {
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(socket), service_fn(answer)),
        );
    }
}

async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
    request.into_body().collect().await?;
    Ok(Response::new(Full::new(Bytes::from_static(b"{}"))))
}
