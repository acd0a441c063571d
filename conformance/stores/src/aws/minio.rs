// SPDX-License-Identifier: BSD-3-Clause
//! One MinIO server, which speaks S3.

use std::process::Command;

use super::emulator::{Emulator, Service};
use super::{ACCESS_KEY_ID, Message, SECRET_ACCESS_KEY};

const BUCKET: &str = "velocity";
const VERSIONING: &str =
    "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";

/// A MinIO server with one bucket, `velocity`.
pub type Minio = Emulator<S3>;

#[derive(Debug)]
pub struct S3;

impl Service for S3 {
    const PROGRAM: &str = "minio";
    const SIGNING_NAME: &str = "s3";
    const OPTIONS: &[(&str, &str)] = &[("bucket", BUCKET)];

    fn configure(command: &mut Command, port: u16) {
        command
            .args(["server", "data", "--quiet", "--certs-dir", "certs", "--address"])
            .arg(format!("127.0.0.1:{port}"))
            .envs([("MINIO_ROOT_USER", ACCESS_KEY_ID), ("MINIO_ROOT_PASSWORD", SECRET_ACCESS_KEY)])
            .envs(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|n| (n, "off")));
    }

    fn probe() -> Message {
        Message::request("GET", "/", "")
    }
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
        let server = Self::launch();
        assert_eq!(server.request("PUT", "", "").status(), 200);
        server
    }

    /// Sends a signed request. `rest` follows the bucket's path, as `/key` or `?versions` do.
    pub fn request(&self, method: &str, rest: &str, body: impl Into<Vec<u8>>) -> Message {
        self.send(Message::request(method, &format!("/{BUCKET}{rest}"), body))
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
}

/// The text of each element with this name.
fn texts(xml: &str, name: &str) -> impl Iterator<Item = String> {
    let starts: Vec<_> = xml.split(&format!("<{name}>")).skip(1).collect();
    starts.into_iter().filter_map(|rest| Some(rest.split_once('<')?.0.to_owned()))
}
