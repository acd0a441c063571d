// SPDX-License-Identifier: BSD-3-Clause
//! Stands in front of an emulator, and does what no emulator does: throttle, conflict and fail.

use std::io::BufReader;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::Message;
use crate::Port;

/// What the mock does with a request, in place of just passing it on.
pub enum Move {
    /// Answers by itself. The store never sees the request.
    Answer(Message),
    /// Lets the store act, and then answers with what this makes of the store's reply. `None`
    /// closes the connection.
    Rewrite(Box<dyn FnOnce(Message) -> Option<Message> + Send>),
}

type Rule = Box<dyn FnMut(&Message) -> Option<Move> + Send>;

#[derive(Default)]
struct Script {
    rules: Vec<Rule>,
    seen: Vec<Message>,
}

/// An HTTP server on loopback that follows a script, and keeps the requests that it gets.
pub struct AwsMock {
    port: Port,
    script: Arc<Mutex<Script>>,
    has_ended: Arc<AtomicBool>,
}

impl AwsMock {
    /// Passes what no rule answers to the store on this port of loopback.
    pub fn before(store: u16) -> Self {
        Self::start(Some(store))
    }

    /// Has no store behind it, so hangs up on what no rule answers.
    pub fn alone() -> Self {
        Self::start(None)
    }

    fn start(store: Option<u16>) -> Self {
        let mock =
            Self { port: Port::reserve(), script: Arc::default(), has_ended: Arc::default() };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, mock.port.number())).expect("a port");
        let (script, has_ended) = (mock.script.clone(), mock.has_ended.clone());
        thread::spawn(move || {
            let clients = listener.incoming().take_while(|_| !has_ended.load(Ordering::SeqCst));
            for client in clients.flatten() {
                let script = script.clone();
                thread::spawn(move || serve(&client, store, &script));
            }
        });
        mock
    }

    /// `127.0.0.1:PORT`.
    pub fn authority(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.authority())
    }

    /// Adds a rule. Each request gets the move of the first rule that has one.
    pub fn on(&self, rule: impl FnMut(&Message) -> Option<Move> + Send + 'static) {
        self.script().rules.push(Box::new(rule));
    }

    /// Makes these moves, in turn, on the next requests for an [operation](Message::operation).
    pub fn play(&self, operation: &'static str, moves: impl IntoIterator<Item = Move>) {
        let mut moves = Vec::from_iter(moves).into_iter();
        self.on(move |request| (request.operation() == operation).then(|| moves.next())?);
    }

    /// The requests that have come since the last [`reset`](Self::reset).
    pub fn seen(&self) -> Vec<Message> {
        self.script().seen.clone()
    }

    /// Drops all rules, and gives the requests that have come since the last time.
    pub fn reset(&self) -> Vec<Message> {
        std::mem::take(&mut *self.script()).seen
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().expect("no rule has panicked")
    }
}

impl Drop for AwsMock {
    fn drop(&mut self) {
        self.has_ended.store(true, Ordering::SeqCst);
        // This only wakes the listener.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port.number()));
    }
}

fn serve(mut client: &TcpStream, store: Option<u16>, script: &Mutex<Script>) -> Option<()> {
    let mut incoming = BufReader::new(client);
    loop {
        let request = Message::read(&mut incoming, true)?;
        let scripted = {
            let mut script = script.lock().ok()?;
            script.seen.push(request.clone());
            script.rules.iter_mut().find_map(|rule| rule(&request))
        };
        let reply = match scripted {
            Some(Move::Answer(reply)) => reply,
            Some(Move::Rewrite(rewrite)) => rewrite(request.send_to(store?)?)?,
            None => request.send_to(store?)?,
        };
        reply.write(&mut client)?;
    }
}
