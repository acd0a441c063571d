// SPDX-License-Identifier: BSD-3-Clause
//! The other side of each comparison: what users would run instead, or the most that could be had.

pub(crate) mod floor;
pub(crate) mod limiters;
pub(crate) mod postgres;
pub(crate) mod redis;
pub(crate) mod s3;

use std::net::{Ipv4Addr, TcpStream};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use velocity_test_stores::{Port, Process, wait_until};

use crate::figures::Figures;
use crate::store::Store;
use crate::{load, meters};

pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Starts an HTTP server, and sends it requests of one event each.
fn load_server(command: &mut Command, port: &Port, requests: &[Vec<u8>]) -> Result<Figures> {
    let server = Process::spawn(command.stdout(Stdio::null()));
    wait_until("the server listens", || {
        TcpStream::connect((Ipv4Addr::LOCALHOST, port.number())).is_ok()
    });
    meters::measure(Some(server.id()), &Store::Memory, || {
        Ok((requests.len(), load::send(port.number(), requests)?))
    })
}
