// SPDX-License-Identifier: BSD-3-Clause
//! One MinIO server, which speaks S3.

use std::fs::{self, File};
use std::process::Stdio;

use tempfile::TempDir;

use super::{ACCESS_KEY_ID, AWS_OPTIONS, Message, SECRET_ACCESS_KEY, call, program};
use crate::{Port, Process, wait_until};

const BUCKET: &str = "velocity";
const VERSIONING: &str =
    "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";

/// A MinIO server with one bucket, `velocity`.
#[derive(Debug)]
pub struct Minio {
    process: Option<Process>,
    port: Port,
    directory: TempDir,
}

impl Minio {
    /// Starts a server whose bucket has versioning on.
    pub fn start() -> Self {
        let server = Self::without_versioning();
        assert_eq!(server.request("PUT", "?versioning", VERSIONING).status(), 200);
        server
    }

    /// Starts a server whose bucket has never had versioning.
    pub fn without_versioning() -> Self {
        let directory = TempDir::new().expect("a temporary directory");
        let mut server = Self { process: None, port: Port::reserve(), directory };
        server.restart();
        assert_eq!(server.request("PUT", "", "").status(), 200);
        server
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The `options` of an `s3` backend on this server.
    pub fn options(&self) -> Vec<(&'static str, &'static str)> {
        AWS_OPTIONS.into_iter().chain([("bucket", BUCKET)]).collect()
    }

    /// Sends a signed request. `rest` follows the bucket's path, as `/key` or `?versions` do.
    pub fn request(&self, method: &str, rest: &str, body: impl Into<Vec<u8>>) -> Message {
        let request = Message::request(method, &format!("/{BUCKET}{rest}"), body);
        call("s3", self.port(), request).expect("a reply from MinIO")
    }

    /// The key and the id of each version and delete marker under a prefix, up to 1,000.
    pub fn versions(&self, prefix: &str) -> Vec<(String, String)> {
        let listing = self.request("GET", &format!("?versions&prefix={prefix}"), "").text();
        texts(&listing, "Key").zip(texts(&listing, "VersionId")).collect()
    }

    /// The key of each unfinished multipart upload.
    pub fn uploads(&self) -> Vec<String> {
        texts(&self.request("GET", "?uploads", "").text(), "Key").collect()
    }

    /// Kills the server, as a crash would.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Kills the server if it is running, and starts it on the same port and directory.
    pub fn restart(&mut self) {
        self.stop();
        let log = self.directory.path().join("minio.log");
        let mut command = program("minio");
        command
            .args(["server", "data", "--quiet", "--certs-dir", "certs", "--address"])
            .arg(format!("127.0.0.1:{}", self.port))
            .current_dir(self.directory.path())
            .envs([("MINIO_ROOT_USER", ACCESS_KEY_ID), ("MINIO_ROOT_PASSWORD", SECRET_ACCESS_KEY)])
            .envs(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|n| (n, "off")))
            .stdout(Stdio::null())
            .stderr(File::create(&log).expect("a log file"));
        let mut process = Process::spawn(&mut command);
        wait_until("MinIO answers", || {
            let log = || fs::read_to_string(&log).unwrap_or_default();
            assert!(process.is_running(), "MinIO exited: {}", log());
            let reply = call("s3", self.port(), Message::request("GET", "/", ""));
            reply.is_some_and(|reply| reply.status() == 200)
        });
        self.process = Some(process);
    }
}

/// The text of each element with this name.
fn texts(xml: &str, name: &str) -> impl Iterator<Item = String> {
    let starts: Vec<_> = xml.split(&format!("<{name}>")).skip(1).collect();
    starts.into_iter().filter_map(|rest| Some(rest.split_once('<')?.0.to_owned()))
}
