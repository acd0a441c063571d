// SPDX-License-Identifier: BSD-3-Clause
//! Just enough HTTP/1.1 to look into a store, and to stand in front of one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

/// A request or a response.
#[derive(Debug, Clone)]
pub struct Message {
    first_line: String,
    /// With names in lower case.
    pub(super) headers: Vec<(String, String)>,
    /// Whole, however it was framed.
    pub body: Vec<u8>,
}

impl Message {
    pub(super) fn request(method: &str, target: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::new(format!("{method} {target} HTTP/1.1"), body.into())
    }

    /// A response.
    pub fn response(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::new(format!("HTTP/1.1 {status} Scripted"), body.into())
    }

    fn new(first_line: String, body: Vec<u8>) -> Self {
        Self { first_line, headers: Vec::new(), body }
    }

    /// Adds a header.
    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        self
    }

    /// A request's method.
    pub fn method(&self) -> &str {
        self.word(0)
    }

    /// A request's path and query.
    pub fn target(&self) -> &str {
        self.word(1)
    }

    /// A response's status.
    pub fn status(&self) -> u16 {
        self.word(1).parse().expect("a response")
    }

    /// The value of a header, by its name in lower case. It is empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(given, _)| given == name).map_or("", |(_, value)| value)
    }

    /// What a request asks for: DynamoDB's name for the operation, or else the method.
    pub fn operation(&self) -> &str {
        self.header("x-amz-target").rsplit_once('.').map_or(self.method(), |(_, name)| name)
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("a body of JSON")
    }

    /// Sends this request to a port on loopback. `None` if no whole response comes.
    pub(super) fn send_to(&self, port: u16) -> Option<Self> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
        self.write(&mut stream)?;
        Self::read(&mut BufReader::new(stream), self.method() != "HEAD")
    }

    pub(super) fn write(&self, stream: &mut impl Write) -> Option<()> {
        let mut head = format!("{}\r\ncontent-length: {}\r\n", self.first_line, self.body.len());
        let is_framing = |name: &str| matches!(name, "content-length" | "transfer-encoding");
        for (name, value) in self.headers.iter().filter(|(name, _)| !is_framing(name)) {
            head += &format!("{name}: {value}\r\n");
        }
        stream.write_all(&[head.as_bytes(), b"\r\n", &self.body].concat()).ok()
    }

    pub(super) fn read(stream: &mut impl BufRead, may_have_body: bool) -> Option<Self> {
        let mut message = Self::new(line(stream)?, Vec::new());
        while let Some((name, value)) = line(stream)?.split_once(':') {
            message = message.with(name, value.trim());
        }
        if may_have_body && message.header("transfer-encoding") == "chunked" {
            while let length @ 1.. = u64::from_str_radix(&line(stream)?, 16).ok()? {
                message.take_bytes(stream, length)?;
                line(stream)?;
            }
            line(stream)?;
        } else if may_have_body {
            message.take_bytes(stream, message.header("content-length").parse().unwrap_or(0))?;
        }
        Some(message)
    }

    fn take_bytes(&mut self, stream: &mut impl Read, length: u64) -> Option<()> {
        let taken = stream.take(length).read_to_end(&mut self.body).ok()?;
        (taken as u64 == length).then_some(())
    }

    fn word(&self, index: usize) -> &str {
        self.first_line.split(' ').nth(index).unwrap_or_default()
    }
}

fn line(stream: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    stream.read_line(&mut line).ok()?;
    line.strip_suffix("\r\n").map(str::to_owned)
}
