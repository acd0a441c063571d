// SPDX-License-Identifier: BSD-3-Clause
//! Every route, with the role that it takes. `openapi.yaml` describes the same list.

use http::Method;
use velocity_engine::Mode;
use velocity_gate::Kind;

use crate::auth::Role;
use crate::gate::Operation as Gate;
use crate::problem::{Code, Problem};

/// What needs no key.
#[derive(Clone, Copy)]
pub(crate) enum Public {
    Health,
    Readiness,
    OpenApi,
    Reference,
}

/// What is done in a namespace, for a caller with a role.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    One(Mode),
    Batch(Mode),
    Capabilities,
    Features,
    ReplaceFeatures,
    Import,
    Seed,
    Export,
    Purge,
    Audit,
    Gate(Gate),
}

pub(crate) struct Route<Handler> {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    pub(crate) handler: Handler,
}

pub(crate) static PUBLIC: &[Route<Public>] = &[
    route(Method::GET, "/healthz", Public::Health),
    route(Method::GET, "/readyz", Public::Readiness),
    route(Method::GET, "/openapi.json", Public::OpenApi),
    route(Method::GET, "/docs", Public::Reference),
];

/// Under `/v1/{namespace}`.
pub(crate) static NAMESPACED: &[Route<(Role, Operation)>] = &[
    route(Method::POST, "/record", (Role::Record, Operation::One(Mode::Record))),
    route(Method::POST, "/record/batch", (Role::Record, Operation::Batch(Mode::Record))),
    route(Method::POST, "/query", (Role::Query, Operation::One(Mode::Query))),
    route(Method::POST, "/query/batch", (Role::Query, Operation::Batch(Mode::Query))),
    route(Method::GET, "/capabilities", (Role::Query, Operation::Capabilities)),
    route(Method::GET, "/features", (Role::Query, Operation::Features)),
    route(Method::PUT, "/features", (Role::Admin, Operation::ReplaceFeatures)),
    route(Method::POST, "/import", (Role::Admin, Operation::Import)),
    route(Method::POST, "/seed", (Role::Admin, Operation::Seed)),
    route(Method::GET, "/export", (Role::Admin, Operation::Export)),
    route(Method::POST, "/purge", (Role::Admin, Operation::Purge)),
    route(Method::GET, "/audit", (Role::Admin, Operation::Audit)),
    gate(Method::GET, "/gate/resources", Gate::List),
    gate(Method::PUT, "/gate/resources/{resource}", Gate::Create),
    gate(Method::GET, "/gate/resources/{resource}", Gate::Status),
    gate(Method::POST, "/gate/resources/{resource}/writes", Gate::Begin(Kind::Write)),
    gate(Method::POST, "/gate/resources/{resource}/reads", Gate::Begin(Kind::Read)),
    gate(Method::POST, "/gate/resources/{resource}/snapshots", Gate::Begin(Kind::Snapshot)),
    gate(Method::POST, "/gate/resources/{resource}/recoveries", Gate::Begin(Kind::Recovery)),
    gate(Method::GET, "/gate/resources/{resource}/sessions/{session}", Gate::Session),
    gate(Method::POST, "/gate/resources/{resource}/sessions/{session}/renew", Gate::Renew),
    gate(Method::POST, "/gate/resources/{resource}/sessions/{session}/complete", Gate::Complete),
    gate(Method::POST, "/gate/resources/{resource}/sessions/{session}/abort", Gate::Abort),
    gate(Method::POST, "/gate/resources/{resource}/sessions/{session}/uncertain", Gate::Uncertain),
    gate(Method::POST, "/gate/resources/{resource}/sessions/{session}/resolve", Gate::Resolve),
    gate(
        Method::PUT,
        "/gate/resources/{resource}/sessions/{session}/components/{component}",
        Gate::Upload,
    ),
    gate(Method::GET, "/gate/resources/{resource}/snapshots/{version}", Gate::Snapshot),
    gate(
        Method::GET,
        "/gate/resources/{resource}/snapshots/{version}/components/{component}",
        Gate::Download,
    ),
];

const fn route<Handler>(method: Method, path: &'static str, handler: Handler) -> Route<Handler> {
    Route { method, path, handler }
}

const fn gate(method: Method, path: &'static str, operation: Gate) -> Route<(Role, Operation)> {
    let role = if matches!(method, Method::GET) { Role::GateRead } else { Role::Gate };
    route(method, path, (role, Operation::Gate(operation)))
}

impl<Handler> Route<Handler> {
    /// Under `/gate`, `{name}` stands for any one segment, and a last slash may follow.
    fn fits(&self, path: &str) -> bool {
        if !self.path.starts_with("/gate/") {
            return self.path == path;
        }
        let mut given = path.strip_suffix('/').unwrap_or(path).split('/');
        let fits =
            |wanted: &str| given.next().is_some_and(|it| it == wanted || wanted.starts_with('{'));
        self.path.split('/').all(fits) && given.next().is_none()
    }
}

impl Operation {
    /// The query parameters that it takes.
    pub(crate) fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Features => &["version"],
            Self::ReplaceFeatures => &["dryRun"],
            Self::Import => &["importId", "countAsNow"],
            Self::Seed => &["backend", "completeSince", "features", "addToRecorded"],
            Self::Export => &["backend"],
            Self::Audit => &["action", "key", "subjectHash", "since", "until", "limit", "cursor"],
            Self::One(_) | Self::Batch(_) | Self::Capabilities | Self::Purge => &[],
            Self::Gate(operation) => operation.parameters(),
        }
    }
}

/// Splits `/v1/acme/record` into `acme` and `/record`.
pub(crate) fn split_namespace(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix("/v1/")?;
    Some(rest.split_at(rest.find('/')?))
}

/// The route's position, and its handler.
pub(crate) fn find<Handler: Copy>(
    routes: &[Route<Handler>],
    method: &Method,
    path: &str,
) -> Result<(usize, Handler), Problem> {
    // hyper leaves out the body of a reply to HEAD.
    let method = if method == Method::HEAD { &Method::GET } else { method };
    match routes.iter().position(|route| route.method == method && route.fits(path)) {
        Some(position) => Ok((position, routes[position].handler)),
        None => Err(no_route(routes, path)),
    }
}

#[cold]
fn no_route<Handler>(routes: &[Route<Handler>], path: &str) -> Problem {
    let at_path = routes.iter().filter(|route| route.fits(path));
    let allowed: Vec<_> = at_path.map(|route| route.method.as_str()).collect();
    if allowed.is_empty() {
        return Problem::new(Code::NotFound, "there is no such route; /openapi.json lists them");
    }
    Problem::method_not_allowed(&allowed.join(", "))
}
