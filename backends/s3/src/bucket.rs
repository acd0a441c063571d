// SPDX-License-Identifier: BSD-3-Clause
//! The bucket, and the parts of S3's protocol that payloads and counters share.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use velocity_backend_aws::{Client, Complaint, Request, Response, Service, escape, required_name};
use velocity_backend_sdk::{Error, Result, Settings};

static SERVICE: Service =
    Service { name: "S3", signing_name: "s3", max_signed_bytes: 64 << 10, complaint };

/// How many versions one slice of an erasure lists and deletes.
const SLICE: usize = 256;

/// The keys under one prefix of one bucket. Keys here leave the prefix out.
pub(crate) struct Bucket {
    pub(crate) client: Client,
    name: String,
    prefix: String,
}

/// One version of an object, or a delete marker. Without versioning, its id is `null`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Version {
    pub(crate) key: String,
    pub(crate) version_id: String,
    pub(crate) is_latest: bool,
    /// A delete marker has none.
    pub(crate) size: Option<u64>,
}

/// Some versions, in the order of their keys and then from the newest.
pub(crate) struct Listing {
    pub(crate) versions: Vec<Version>,
    pub(crate) is_truncated: bool,
}

impl Listing {
    /// The last key of which no version can be missing.
    pub(crate) fn last_whole_key(&self) -> Option<&str> {
        let last = &self.versions.last()?.key;
        self.versions.iter().map(|version| version.key.as_str()).rfind(|key| key != last)
    }
}

/// A listing as S3 sends it, with versions and delete markers mixed.
#[derive(Deserialize)]
struct Elements {
    #[serde(rename = "$value")]
    all: Vec<Element>,
}

#[derive(Deserialize)]
enum Element {
    Version(Version),
    DeleteMarker(Version),
    IsTruncated(bool),
    #[serde(other)]
    Other,
}

impl Bucket {
    pub(crate) fn open(settings: &mut Settings) -> Result<Self> {
        let client = Client::open(&SERVICE, settings)?;
        let name = required_name(settings, "bucket", "my-velocity")?;
        let prefix = settings.option("prefix")?.unwrap_or_else(|| "velocity".to_owned());
        let prefix = prefix.trim_matches('/');
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_plain = |part: &str| !part.is_empty() && part.bytes().all(is_allowed);
        if prefix.len() > 200 || !prefix.split('/').all(is_plain) {
            return Err(Error::misconfigured(
                "option `prefix` is 1 to 200 letters, digits, `-`, `_` and `/`, as in risk/velocity",
            ));
        }
        Ok(Self { client, name, prefix: format!("{prefix}/") })
    }

    /// A request about the object with this key.
    pub(crate) fn object(
        &self,
        method: &'static str,
        key: &str,
        query: &[(&str, &str)],
    ) -> Request {
        let key = self.full_key(key);
        let path: String = key.split('/').map(|part| format!("/{}", escape(part))).collect();
        self.request(method, &path, query)
    }

    /// Asks about the bucket itself.
    pub(crate) fn ask<T: DeserializeOwned>(&mut self, query: &[(&str, &str)]) -> Result<T> {
        parse(&self.client.send(self.request("GET", "", query))?)
    }

    /// A key as listings take and give it.
    pub(crate) fn full_key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    /// The first versions whose keys begin with `start` and sort after `after`.
    pub(crate) fn versions(&mut self, start: &str, after: Option<&str>) -> Result<Listing> {
        let (prefix, limit) = (self.full_key(start), SLICE.to_string());
        let marker = after.map(|key| self.full_key(key));
        let mut query = vec![("versions", ""), ("prefix", &prefix), ("max-keys", &limit)];
        query.extend(marker.as_deref().map(|marker| ("key-marker", marker)));
        let (mut versions, mut is_truncated) = (Vec::new(), None);
        for element in self.ask::<Elements>(&query)?.all {
            let version = match element {
                Element::Version(version) => version,
                // MinIO gives a marker the size 0.
                Element::DeleteMarker(marker) => Version { size: None, ..marker },
                Element::IsTruncated(stated) => {
                    is_truncated = Some(stated);
                    continue;
                }
                Element::Other => continue,
            };
            let key = version.key.strip_prefix(&self.prefix).map(str::to_owned);
            versions.extend(key.map(|key| Version { key, ..version }));
        }
        // Any other XML would pass for an empty listing, and so for a purge that left nothing.
        let is_truncated = is_truncated.ok_or_else(|| Error::other("S3's reply is no listing"))?;
        Ok(Listing { versions, is_truncated })
    }

    /// Deletes exactly these versions, which leaves no delete marker.
    pub(crate) fn erase<'a>(
        &mut self,
        versions: impl IntoIterator<Item = &'a Version>,
    ) -> Result<()> {
        let delete =
            |one: &Version| self.object("DELETE", &one.key, &[("versionId", &one.version_id)]);
        self.delete_all(&versions.into_iter().map(delete).collect::<Vec<_>>())
    }

    /// Sends deletions, for which it is enough that the thing is gone.
    pub(crate) fn delete_all(&mut self, requests: &[Request]) -> Result<()> {
        let mut failures = self.client.send_all(requests).into_iter().filter_map(Result::err);
        failures.find(|failure| !is_absent(&failure.code)).map_or(Ok(()), |one| Err(one.into()))
    }

    fn request(&self, method: &'static str, path: &str, query: &[(&str, &str)]) -> Request {
        let pairs = query.iter().map(|(name, value)| format!("{name}={}", escape(value)));
        let mark = if query.is_empty() { "" } else { "?" };
        let query = pairs.collect::<Vec<_>>().join("&");
        Request::new(method, format!("/{}{path}{mark}{query}", self.name))
    }
}

/// Whether S3's code says that a thing is not in the bucket. A missing bucket says nothing.
pub(crate) fn is_absent(code: &str) -> bool {
    matches!(code, "NoSuchKey" | "NoSuchVersion" | "NoSuchUpload")
}

pub(crate) fn parse<T: DeserializeOwned>(response: &Response) -> Result<T> {
    quick_xml::de::from_reader(response.body.as_slice())
        .map_err(|error| Error::other(format!("the reply is not one of S3's: {error}")))
}

pub(crate) fn required_header(response: &Response, name: &str) -> Result<String> {
    let value = response.header(name).map(str::to_owned);
    value.ok_or_else(|| Error::other(format!("S3's reply lacks the header {name}")))
}

/// S3 answers 200 to the completion of an upload before it knows, and may then send an error.
fn complaint(request: &Request, response: &Response) -> Option<Complaint> {
    let stated = || parse::<Complaint>(response).ok();
    match response.status {
        200..=299 if request.method != "POST" => None,
        200..=299 => match stated() {
            Some(complaint) => (!complaint.code.is_empty()).then_some(complaint),
            None => Some(Complaint { code: "InternalError".into(), message: "no result".into() }),
        },
        _ => Some(stated().unwrap_or_default()),
    }
}
