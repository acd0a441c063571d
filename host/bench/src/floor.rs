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
use velocity_test_stores::{Port, Process, wait_until};

use crate::load;
use crate::measurement::{Measurement, Meters};
use crate::traffic::Traffic;

pub(crate) fn measure(traffic: &Traffic) -> Result<Measurement> {
    let port = Port::reserve();
    let server =
        Process::spawn(Command::new(std::env::current_exe()?).arg(format!("--serve-floor={port}")));
    wait_until("the floor listens", || {
        std::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port.number())).is_ok()
    });
    let requests = traffic.requests("acme").texts;
    let meters = Meters { server_process: Some(server.id()), ..Meters::default() };
    meters.measure(traffic.events, || load::send(port.number(), requests))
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
