// SPDX-License-Identifier: BSD-3-Clause
//! One keep-alive connection. It writes requests as given, so they can be malformed or slow.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::openapi::OpenApi;
use super::{KEY, PATIENT};

pub(crate) struct Client {
    stream: BufReader<TcpStream>,
    openapi: Option<Arc<OpenApi>>,
    /// The method and the target of the request that is under way.
    asked: (String, String),
    pub(crate) key: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    /// By their names in lower case.
    pub(crate) headers: HashMap<String, String>,
    pub(crate) bytes: Vec<u8>,
    /// False if the server cut the body short.
    pub(crate) is_whole: bool,
    pub(crate) text: String,
    /// Null unless the body is JSON.
    pub(crate) json: Value,
}

impl Client {
    pub(super) fn connect(address: SocketAddr, openapi: Option<Arc<OpenApi>>) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        Self {
            stream: BufReader::new(stream),
            openapi,
            asked: Default::default(),
            key: Some(KEY.into()),
        }
    }

    pub(crate) fn record(&mut self, event: &Value) -> Reply {
        self.post("/v1/acme/record", event)
    }

    /// The hour's `card.count` of a subject in `acme`.
    pub(crate) fn count(&mut self, subject: &str) -> i128 {
        let query = json!({"subject": subject, "features": ["card.count"]});
        self.post("/v1/acme/query", &query).value("card.count")
    }

    pub(crate) fn post(&mut self, target: &str, body: &Value) -> Reply {
        self.send("POST", target, &[PATIENT], body.to_string().as_bytes())
    }

    pub(crate) fn get(&mut self, target: &str) -> Reply {
        self.send("GET", target, &[], b"")
    }

    pub(crate) fn send(
        &mut self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Reply {
        let length = body.len().to_string();
        let head = self.head(method, target, &[headers, &[("Content-Length", &length)]].concat());
        // In one piece: the server closes a connection whose request it refuses before the body is there.
        self.write(&[head.as_bytes(), body].concat());
        self.read()
    }

    pub(crate) fn write_head(&mut self, method: &str, target: &str, headers: &[(&str, &str)]) {
        let head = self.head(method, target, headers);
        self.write(head.as_bytes());
    }

    fn head(&mut self, method: &str, target: &str, headers: &[(&str, &str)]) -> String {
        let key = self.key.as_deref().map(|key| ("X-API-Key", key));
        let lines = headers.iter().chain(&key).map(|(name, value)| format!("{name}: {value}\r\n"));
        self.asked = (method.to_owned(), target.to_owned());
        format!("{method} {target} HTTP/1.1\r\nHost: test\r\n{}\r\n", String::from_iter(lines))
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    /// Ends the request's side of the connection, and leaves the reply's open.
    pub(crate) fn stop_sending(&mut self) {
        self.stream.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    }

    pub(crate) fn read(&mut self) -> Reply {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.stream.read_line(&mut head).unwrap(), 0, "the server hung up");
        }
        let mut slots = [httparse::EMPTY_HEADER; 16];
        let mut parsed = httparse::Response::new(&mut slots);
        parsed.parse(head.as_bytes()).unwrap();
        let entry = |header: &httparse::Header| {
            (header.name.to_lowercase(), str::from_utf8(header.value).unwrap().to_owned())
        };
        let headers: HashMap<_, _> = parsed.headers.iter().map(entry).collect();

        let mut bytes = Vec::new();
        let is_whole = self.read_body(&headers, &mut bytes).is_some();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let is_json = headers.get("content-type").is_some_and(|media| {
            is_whole && (media.ends_with("/json") || media.ends_with("+json"))
        });
        let json = if is_json { serde_json::from_str(&text).unwrap() } else { Value::Null };
        let reply = Reply { status: parsed.code.unwrap(), headers, bytes, is_whole, text, json };
        if let Some(openapi) = self.openapi.as_ref().filter(|_| is_json) {
            openapi.check(&self.asked.0, &self.asked.1, &reply);
        }
        reply
    }

    /// `None` if the connection ends before the body does.
    fn read_body(&mut self, headers: &HashMap<String, String>, body: &mut Vec<u8>) -> Option<()> {
        if !headers.contains_key("transfer-encoding") {
            let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
            return self.read_exactly(length, body);
        }
        loop {
            let mut line = String::new();
            self.stream.read_line(&mut line).ok()?;
            let length = u64::from_str_radix(line.strip_suffix("\r\n")?, 16).unwrap();
            self.read_exactly(length, body)?;
            self.read_exactly(2, &mut Vec::new())?;
            if length == 0 {
                return Some(());
            }
        }
    }

    fn read_exactly(&mut self, length: u64, into: &mut Vec<u8>) -> Option<()> {
        let read = self.stream.by_ref().take(length).read_to_end(into).ok()?;
        (read as u64 == length).then_some(())
    }

    /// Waits for the server to close the connection without another word.
    pub(crate) fn expect_close(&mut self) {
        assert_eq!(self.stream.fill_buf().unwrap(), b"");
    }
}

impl Reply {
    /// A feature's value over `1h`.
    #[track_caller]
    pub(crate) fn value(&self, feature: &str) -> i128 {
        let value = self.json["features"][feature]["windows"]["1h"]["value"].as_str();
        value.unwrap_or_else(|| panic!("{feature} has no value: {}", self.text)).parse().unwrap()
    }

    /// Whether that value is partial.
    #[track_caller]
    pub(crate) fn is_partial(&self, feature: &str) -> bool {
        let partial = self.json["features"][feature]["windows"]["1h"]["partial"].as_bool();
        partial.unwrap_or_else(|| panic!("{feature} has no value: {}", self.text))
    }

    #[track_caller]
    pub(crate) fn status_of(&self, feature: &str) -> &str {
        let status = self.json["features"][feature]["status"].as_str();
        status.unwrap_or_else(|| panic!("{feature} has no status: {}", self.text))
    }

    /// The problem, as the entry of a batch would have it.
    pub(crate) fn as_batch_entry(&self) -> Value {
        let mut problem = self.json.clone();
        problem.as_object_mut().unwrap().remove("instance");
        json!({"problem": problem})
    }

    /// The status, and the problem's code or an empty one.
    pub(crate) fn problem(&self) -> (u16, &str) {
        (self.status, self.json["code"].as_str().unwrap_or_default())
    }
}
