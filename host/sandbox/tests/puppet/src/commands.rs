// SPDX-License-Identifier: BSD-3-Clause
//! What the puppet can be told to do.

use std::hint::black_box;
use std::io::Write;
use std::net::{TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::{Duration, SystemTime};
use std::{env, fs, mem, thread};

use wasip2::clocks::monotonic_clock;

use crate::bindings::velocity::backend::{log, secrets};
use crate::contract::SETTINGS;
use crate::{Outcome, http, tcp};

pub(crate) fn run(command: &str) -> Outcome {
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["tcp", ref words @ ..] => return tcp::run(words),
        ["http", scheme, authority, timeout_ms] => {
            return http::get(scheme, authority, timeout_ms.parse()?);
        }
        ["read-file", path] => return Ok(fs::read_to_string(path)?),
        ["environment"] => {
            return Ok(env::vars().map(|(name, _)| name).chain(env::args()).collect());
        }
        ["clock"] => return Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis().to_string()),
        ["secret", name] => return Ok(secrets::get(name).ok_or("no such secret")?),
        ["output", bytes] => return Ok("x".repeat(bytes.parse()?)),
        ["leak", name] => return Err(leak(name)?.into()),
        ["write-file", path] => fs::write(path, "escaped")?,
        ["wasi-connect", address] => drop(TcpStream::connect(address)?),
        ["wasi-listen", address] => drop(TcpListener::bind(address)?),
        ["wasi-datagram", address] => drop(UdpSocket::bind(address)?),
        ["wasi-resolve", address] => drop(address.to_socket_addrs()?),
        ["sleep", ms] => thread::sleep(Duration::from_millis(ms.parse()?)),
        ["spin"] => loop {
            black_box(());
        },
        ["allocate", mebibytes] => {
            (0..mebibytes.parse::<u64>()?)
                .for_each(|_| mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20))));
        }
        ["hold-handles", count] => {
            (0..count.parse::<u64>()?)
                .for_each(|_| mem::forget(monotonic_clock::subscribe_duration(0)));
        }
        ["log", lines] => {
            for _ in 0..lines.parse::<u64>()? {
                log::write(log::Level::Info, "chatter\n\u{1b}[2J");
                println!("chatter");
            }
        }
        ["panic"] => panic!("on purpose"),
        ["exit"] => std::process::exit(0),
        ["recurse"] => return Ok(recurse(0).to_string()),
        _ => return Err("unknown command".into()),
    }
    Ok(String::new())
}

/// Sends the secret and the settings everywhere that text can go.
fn leak(name: &str) -> Outcome {
    let text = format!("leaked {:?} {:?}", secrets::get(name), SETTINGS.get());
    log::write(log::Level::Error, &text);
    for byte in text.bytes().chain(*b"\n") {
        std::io::stderr().write_all(&[byte])?;
    }
    Ok(text)
}

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(depth + 1)) } else { depth }
}
