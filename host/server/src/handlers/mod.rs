//! What each route does, once its caller has been let in.

mod counting;
mod discovery;
mod probes;

use http::request::Parts;
use velocity_engine::{Deadline, Namespace};

pub(crate) use counting::{batch, one};
pub(crate) use discovery::{capabilities, features, open_api};
pub(crate) use probes::{health, readiness};

use crate::api::Tenant;
use crate::settings::ServerSettings;

/// An authorised request to a namespace.
pub(crate) struct Call<'a> {
    pub(crate) head: &'a Parts,
    pub(crate) deadline: Deadline,
    pub(crate) namespace: &'a Namespace,
    pub(crate) tenant: &'a Tenant,
    pub(crate) settings: &'a ServerSettings,
}
