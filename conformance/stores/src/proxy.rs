// SPDX-License-Identifier: BSD-3-Clause
//! A TCP proxy that breaks a link on demand.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// What the proxy does with the store's replies. Requests always reach the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkMode {
    /// Passes them on.
    Open,
    /// Passes on the first half of each, then closes the connection.
    CutMidReply,
    /// Closes the connection in place of each.
    DropReply,
    /// Passes on one byte at each interval.
    Drip(Duration),
    /// Passes each on after this long.
    Delay(Duration),
}

/// Stands between a client and a store on loopback.
#[derive(Debug)]
pub struct Proxy {
    port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Debug)]
struct State {
    mode: LinkMode,
    clients: Vec<TcpStream>,
    is_closed: bool,
}

impl Proxy {
    /// Starts an open proxy to a port on 127.0.0.1.
    pub fn to(store_port: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let port = listener.local_addr().expect("the proxy's address").port();
        let state = State { mode: LinkMode::Open, clients: Vec::new(), is_closed: false };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !lock(&shared).is_closed) {
                // A store that is down looks to the client like a closed connection.
                let _ = bridge(client, store_port, &shared);
            }
        });
        Self { port, state }
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Changes what happens to replies, on open connections too.
    pub fn set(&self, mode: LinkMode) {
        lock(&self.state).mode = mode;
    }

    /// Closes every open connection.
    pub fn cut(&self) {
        for client in lock(&self.state).clients.drain(..) {
            let _ = client.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        lock(&self.state).is_closed = true;
        self.cut();
        // Wakes the thread that accepts, so that it sees the flag.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no proxy thread panics")
}

fn bridge(client: TcpStream, store_port: u16, state: &Arc<Mutex<State>>) -> io::Result<()> {
    let store = TcpStream::connect((Ipv4Addr::LOCALHOST, store_port))?;
    client.set_nodelay(true)?;
    store.set_nodelay(true)?;
    lock(state).clients.push(client.try_clone()?);

    let (mut requests, mut to_store) = (client.try_clone()?, store.try_clone()?);
    thread::spawn(move || {
        let _ = io::copy(&mut requests, &mut to_store);
        to_store.shutdown(Shutdown::Both)
    });
    let state = Arc::clone(state);
    thread::spawn(move || {
        let _ = relay_replies(&store, &client, &state);
        client.shutdown(Shutdown::Both)
    });
    Ok(())
}

fn relay_replies(
    mut store: &TcpStream,
    mut client: &TcpStream,
    state: &Mutex<State>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let length = store.read(&mut buffer)?;
        let mut reply = &buffer[..length];
        if reply.is_empty() {
            return Ok(());
        }
        while !reply.is_empty() {
            let mode = lock(state).mode;
            let passed = match mode {
                LinkMode::Open => reply.len(),
                LinkMode::CutMidReply => return client.write_all(&reply[..reply.len() / 2]),
                LinkMode::DropReply => return Ok(()),
                LinkMode::Drip(interval) => {
                    thread::sleep(interval);
                    1
                }
                LinkMode::Delay(delay) => {
                    thread::sleep(delay);
                    reply.len()
                }
            };
            client.write_all(&reply[..passed])?;
            reply = &reply[passed..];
        }
    }
}
