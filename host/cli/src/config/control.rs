// SPDX-License-Identifier: BSD-3-Clause
//! The `control` setting: which backend keeps feature history, the audit log and gate state.

use std::collections::BTreeMap;

use velocity_document::{Fields, Mistake, Site};
use velocity_engine::Backend;
use velocity_sandbox::{Durability, Interface};

const PURPOSE: &str = "keeps feature history, the audit log and gate state";

/// What the file says. Whether a backend is fit shows only once it has opened.
pub(crate) struct Control {
    named: Option<String>,
    site: Site,
}

pub(super) fn read<'a>(
    fields: &Fields,
    backends: impl Iterator<Item = &'a str> + Clone,
) -> Option<Control> {
    let named = fields.optional("control", |value| value.one_of("backend", backends))?;
    Some(Control { named, site: fields.at("control").site() })
}

impl Control {
    /// The control backend's name. A lone backend that keeps no records leaves the server without
    /// one, so that it counts, and refuses whatever must be audited.
    pub(crate) fn choose(
        self,
        backends: &BTreeMap<String, Option<Backend>>,
    ) -> Result<Option<String>, Mistake> {
        let refuse = |message: String| Err(self.site.mistake(message));
        let name = match (&self.named, &Vec::from_iter(backends.keys().cloned())[..]) {
            (Some(name), _) | (None, [name]) => name.clone(),
            (None, []) => return Ok(None),
            (None, names) => {
                return refuse(format!(
                    "the field 'control' is missing; name the backend that {PURPOSE}: {}",
                    names.join(", ")
                ));
            }
        };
        // A backend that did not open has a mistake of its own.
        let Some(backend) = &backends[&name] else { return Ok(None) };
        let is_forgetful = backend.capabilities().durability() == Durability::Instance;
        match (backend.has(Interface::Records), self.named.is_some()) {
            (false, true) => refuse(format!(
                "backend '{name}' does not export `records`; name another, which {PURPOSE}"
            )),
            (false, false) => Ok(None),
            (true, false) if is_forgetful => refuse(format!(
                "the field 'control' is missing, and backend '{name}' would lose the audit log \
                 when the server stops; add 'control: {name}' to accept that"
            )),
            (true, _) => Ok(Some(name)),
        }
    }
}
