// SPDX-License-Identifier: BSD-3-Clause
//! Code generated from the WIT. Each export has a world of its own, so that a component carries
//! only the interfaces that its backend implements.

#![allow(unsafe_code, missing_docs, clippy::all)]

pub use base::exports::velocity::backend::lifecycle;
pub use base::velocity::backend::{log, secrets, tcp, types};
pub use counting::exports::velocity::backend::counters;
pub use recording::exports::velocity::backend::records;
pub use seedable::exports::velocity::backend::seeding;
pub use storing::exports::velocity::backend::blobs;

pub mod base {
    wit_bindgen::generate!({
        world: "backend",
        additional_derives: [PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize],
        generate_unused_types: true,
        pub_export_macro: true,
        export_macro_name: "export_lifecycle",
    });
}

pub mod counting {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package velocity:counting; world counting { export velocity:backend/counters@1.0.0; }",
        additional_derives: [PartialEq, Eq],
        with: {
            "velocity:backend/types@1.0.0": crate::bindings::types,
            "velocity:backend/counters@1.0.0": generate,
        },
        pub_export_macro: true,
        export_macro_name: "export_counters",
    });
}

pub mod seedable {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package velocity:seedable; world seedable { export velocity:backend/seeding@1.0.0; }",
        additional_derives: [PartialEq, Eq],
        with: {
            "velocity:backend/types@1.0.0": crate::bindings::types,
            "velocity:backend/seeding@1.0.0": generate,
        },
        pub_export_macro: true,
        export_macro_name: "export_seeding",
    });
}

pub mod recording {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package velocity:recording; world recording { export velocity:backend/records@1.0.0; }",
        additional_derives: [PartialEq, Eq],
        with: {
            "velocity:backend/types@1.0.0": crate::bindings::types,
            "velocity:backend/records@1.0.0": generate,
        },
        pub_export_macro: true,
        export_macro_name: "export_records",
    });
}

pub mod storing {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package velocity:storing; world storing { export velocity:backend/blobs@1.0.0; }",
        additional_derives: [PartialEq, Eq],
        with: {
            "velocity:backend/types@1.0.0": crate::bindings::types,
            "velocity:backend/blobs@1.0.0": generate,
        },
        pub_export_macro: true,
        export_macro_name: "export_blobs",
    });
}
