//! Every route, with the role that it takes. `openapi.yaml` describes the same list.

use http::Method;
use velocity_engine::Mode;

use crate::auth::Role;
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
];

const fn route<Handler>(method: Method, path: &'static str, handler: Handler) -> Route<Handler> {
    Route { method, path, handler }
}

impl Operation {
    /// The query parameters that it takes.
    pub(crate) fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Features => &["version"],
            Self::ReplaceFeatures => &["dryRun"],
            Self::Import => &["importId", "countAsNow"],
            Self::Seed => &["backend", "completeSince", "features"],
            Self::Export => &["backend"],
            Self::Audit => &["action", "key", "subjectHash", "since", "until", "limit", "cursor"],
            Self::One(_) | Self::Batch(_) | Self::Capabilities | Self::Purge => &[],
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
    match routes.iter().position(|route| route.path == path && route.method == method) {
        Some(position) => Ok((position, routes[position].handler)),
        None => Err(no_route(routes, path)),
    }
}

#[cold]
fn no_route<Handler>(routes: &[Route<Handler>], path: &str) -> Problem {
    let at_path = routes.iter().filter(|route| route.path == path);
    let allowed: Vec<_> = at_path.map(|route| route.method.as_str()).collect();
    if allowed.is_empty() {
        return Problem::new(Code::NotFound, "there is no such route; /openapi.json lists them");
    }
    Problem::method_not_allowed(&allowed.join(", "))
}
