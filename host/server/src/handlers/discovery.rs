// SPDX-License-Identifier: BSD-3-Clause
//! What callers can learn about the API and the backends.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use velocity_engine::Engine;

use crate::reply::{Json, Response};

static OPEN_API: LazyLock<Value> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../openapi.yaml")).expect("a test reads the same file")
});

pub(crate) fn open_api() -> Response {
    Json::of(&*OPEN_API).into_response()
}

pub(crate) fn capabilities(engine: &Engine) -> Response {
    let backends = engine.backends();
    let listed =
        backends.iter().map(|(name, declared)| (name, BTreeMap::from_iter(declared.iter())));
    Json::of(&json!({"backends": BTreeMap::from_iter(listed)})).into_response()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::routes::{NAMESPACED, PUBLIC};

    #[test]
    fn the_document_lists_exactly_the_routes_with_their_roles() {
        let mut documented = BTreeSet::new();
        for (path, item) in OPEN_API["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                let role = operation["x-role"].as_str();
                documented.insert((method.to_uppercase(), path.clone(), role));
            }
        }
        let public =
            PUBLIC.iter().map(|route| (route.method.to_string(), route.path.to_owned(), None));
        let namespaced = NAMESPACED.iter().map(|route| {
            let path = format!("/v1/{{namespace}}{}", route.path);
            (route.method.to_string(), path, Some(route.handler.0.name()))
        });
        assert_eq!(documented, public.chain(namespaced).collect());
    }
}
