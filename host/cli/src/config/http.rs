// SPDX-License-Identifier: BSD-3-Clause
//! The `http` section: what the server allows any client.

use velocity_document::Value;
use velocity_features::Length;
use velocity_server::ServerSettings;

use super::scalars;

const MAX_BODY_BYTES: usize = 256 << 20;
const MAX_NAMESPACE_BYTES: usize = 2 << 30;
const MAX_CONNECTIONS: usize = 1_000_000;
const MAX_TIMEOUT: Length = Length::Millis(3_600_000);

pub(super) fn read(section: &Value) -> Option<ServerSettings> {
    let fields = section.fields(&[
        "bodyBytes",
        "namespaceBytes",
        "connections",
        "headerTimeout",
        "idleTimeout",
        "uploadTimeout",
        "drainDelay",
    ])?;
    let timeout = |value: &Value| scalars::duration(value, MAX_TIMEOUT);
    let mut http = ServerSettings::default();
    fields.set("bodyBytes", &mut http.max_body_bytes, |value| value.number(1..=MAX_BODY_BYTES));
    fields.set("connections", &mut http.max_connections, |value| value.number(1..=MAX_CONNECTIONS));
    fields.set("headerTimeout", &mut http.header_timeout, timeout);
    fields.set("idleTimeout", &mut http.idle_timeout, timeout);
    fields.set("uploadTimeout", &mut http.upload_timeout, timeout);
    fields.set("drainDelay", &mut http.drain_delay, timeout);
    fields.set("namespaceBytes", &mut http.max_namespace_bytes, |value| {
        value.number(http.max_body_bytes..=MAX_NAMESPACE_BYTES)
    });
    Some(http)
}
