// SPDX-License-Identifier: BSD-3-Clause
//! The code that wasmtime generates from `wit/`.
//!
//! The world is only a way to generate every interface. None is bound through it, since a
//! component may export any subset; see `exports`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "complete-backend",
    imports: {
        "velocity:backend/tcp.[static]connection.connect": async | trappable,
        "velocity:backend/tcp.[method]connection.start-tls": async | trappable,
        "velocity:backend/tcp.[method]connection.send": async | trappable,
        "velocity:backend/tcp.[method]connection.receive": async | trappable,
        default: trappable,
    },
    exports: { default: async },
    with: { "velocity:backend/tcp.connection": crate::imports::tcp::Connection },
    additional_derives: [PartialEq, Eq, Hash, PartialOrd, Ord],
});
