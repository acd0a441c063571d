// SPDX-License-Identifier: BSD-3-Clause
//! Payloads. Each is one version of one object, and each chunk is a part of a multipart upload.
//!
//! Even a small payload is uploaded that way, so that deleting it also stops a write still to come.

use serde::Deserialize;
use velocity_backend_sdk::{BlobSupport, Blobs, Error, Payload, Result, Upload};

use crate::S3;
use crate::bucket::{is_absent, parse, required_header};

/// The smallest part that S3 takes, since each instance and each transfer holds several.
const CHUNK_BYTES: u64 = 5 << 20;
const MOST_PARTS: u64 = 10_000;

pub(crate) const SUPPORT: BlobSupport =
    BlobSupport { chunk_bytes: CHUNK_BYTES, max_bytes: CHUNK_BYTES * MOST_PARTS };

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Versioning {
    status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Begun {
    upload_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Unfinished {
    is_truncated: bool,
    #[serde(default)]
    upload: Vec<Begun>,
}

/// No key is the start of another, so a listing by this key finds only this payload.
fn key_of(name: &str) -> String {
    format!("payloads/{}/payload", name.replace('/', "~"))
}

impl Blobs for S3 {
    fn begin_upload(&mut self, name: &str, _length: u64) -> Result<String> {
        let bucket = self.start_call();
        if bucket.ask::<Versioning>(&[("versioning", "")])?.status.as_deref() != Some("Enabled") {
            return Err(Error::misconfigured(
                "payloads are kept as exact object versions, so turn the bucket's versioning on",
            ));
        }
        let request = bucket.object("POST", &key_of(name), &[("uploads", "")]);
        Ok(parse::<Begun>(&bucket.client.send(request)?)?.upload_id)
    }

    fn write_chunk(&mut self, upload: &Upload, index: u32, chunk: Vec<u8>) -> Result<String> {
        let bucket = self.start_call();
        let number = (u64::from(index) + 1).to_string();
        let query = [("partNumber", number.as_str()), ("uploadId", &upload.token)];
        let request = bucket.object("PUT", &key_of(&upload.name), &query).body(chunk);
        required_header(&bucket.client.send(request)?, "etag")
    }

    fn finish_upload(&mut self, upload: &Upload, chunks: &[String]) -> Result<String> {
        let (bucket, key) = (self.start_call(), key_of(&upload.name));
        let parts = (1..).zip(chunks).map(|(number, tag)| {
            let tag = quick_xml::escape::escape(tag);
            format!("<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>")
        });
        let parts: String = parts.collect();
        let request = bucket
            .object("POST", &key, &[("uploadId", &upload.token)])
            .body(format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>"));
        let unnamed = match bucket.client.send(request) {
            Ok(reply) => match required_header(&reply, "x-amz-version-id") {
                Ok(version) => return Ok(version),
                Err(error) => error,
            },
            Err(failure) if is_absent(&failure.code) => failure.error,
            Err(failure) => return Err(failure.into()),
        };
        // An earlier try may have finished it. The name is never used twice, so any version is ours.
        let stored =
            bucket.versions(&key, None)?.versions.into_iter().find(|one| one.size.is_some());
        stored.map(|version| version.version_id).ok_or(unnamed)
    }

    fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>> {
        let bucket = self.start_call();
        let last = offset.saturating_add(length.into()).saturating_sub(1);
        let request = bucket
            .object("GET", &key_of(&payload.name), &[("versionId", &payload.token)])
            .header("range", format!("bytes={offset}-{last}"));
        match bucket.client.send(request) {
            Ok(reply) => {
                let starts_right = reply.status == 206 || offset == 0;
                Ok((starts_right && reply.body.len() == length as usize).then_some(reply.body))
            }
            Err(failure) if is_absent(&failure.code) || failure.status == 416 => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    fn delete_payload(&mut self, name: &str) -> Result<bool> {
        let (bucket, key) = (self.start_call(), key_of(name));
        // Uploads go first, so that none can become a version after the versions have gone.
        let unfinished: Unfinished =
            bucket.ask(&[("uploads", ""), ("prefix", &bucket.full_key(&key))])?;
        let abort = |one: &Begun| bucket.object("DELETE", &key, &[("uploadId", &one.upload_id)]);
        bucket.delete_all(&unfinished.upload.iter().map(abort).collect::<Vec<_>>())?;
        let listing = bucket.versions(&key, None)?;
        bucket.erase(&listing.versions)?;
        Ok(unfinished.is_truncated || listing.is_truncated)
    }
}
