// SPDX-License-Identifier: BSD-3-Clause
//! What each route does, once its caller has been let in.

mod bulk;
mod conditions;
mod counting;
mod discovery;
mod erasure;
mod features;
mod probes;

use http::request::Parts;
use hyper::body::Incoming;
use velocity_engine::{Deadline, Namespace};

pub(crate) use bulk::{export, import, seed};
pub(crate) use conditions::{not_modified, tagged};
pub(crate) use counting::{batch, one};
pub(crate) use discovery::{capabilities, open_api};
pub(crate) use erasure::{audit, purge};
pub(crate) use features::{features, replace_features};
pub(crate) use probes::{health, readiness};

use crate::api::Tenant;
use crate::problem::Problem;
use crate::request::Upload;
use crate::settings::ServerSettings;

/// An authorised request to a namespace.
pub(crate) struct Call<'a> {
    pub(crate) head: &'a Parts,
    pub(crate) deadline: Deadline,
    /// The name of the caller's key, for the audit log.
    pub(crate) key_name: &'a str,
    pub(crate) namespace: &'a Namespace,
    pub(crate) tenant: &'a Tenant,
    pub(crate) settings: &'a ServerSettings,
}

impl Call<'_> {
    /// A whole body that has an idle timeout, and no deadline.
    async fn read_unhurried(&self, body: Incoming) -> Result<Vec<u8>, Problem> {
        let upload = Upload::new(body, self.settings.upload_timeout);
        let mut upload = upload.at_most(self.settings.max_body_bytes as u64)?;
        let mut collected = Vec::new();
        while let Some(chunk) = upload.next().await? {
            collected.extend_from_slice(&chunk);
        }
        Ok(collected)
    }
}
