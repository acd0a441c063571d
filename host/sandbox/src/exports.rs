// SPDX-License-Identifier: BSD-3-Clause
//! Finds, checks and binds each interface of the contract separately.
//!
//! A new interface takes one more entry in the table at the end.

use std::fmt;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentNamedList, Instance, InstancePre, Lift, Lower, TypedFunc,
};
use wasmtime::{Store, bail};

use crate::bindings::exports::velocity::backend as generated;
use crate::guest::GuestState;
use crate::{Fault, LoadError};

pub(crate) const PACKAGE: &str = "velocity:backend";
pub(crate) const VERSION: &str = "1.0.0";

impl Interface {
    pub(crate) fn is_exported_by(self, component: &Component) -> bool {
        component.get_export_index(None, self.to_string().as_str()).is_some()
    }

    /// Checks a function's type against its generated `accessor`, whose name is `func_NAME`.
    /// The generated code would only do so in a running instance.
    fn check<Bound: 'static, Params, Results>(
        self,
        linked: &InstancePre<GuestState>,
        accessor_name: &str,
        _accessor: impl Fn(&'static Bound) -> TypedFunc<Params, Results>,
    ) -> wasmtime::Result<()>
    where
        Params: ComponentNamedList + Lower,
        Results: ComponentNamedList + Lift,
    {
        let name = accessor_name.trim_start_matches("func_").replace('_', "-");
        let component = linked.component();
        let interface = component.get_export_index(None, self.to_string().as_str());
        match component.get_export(interface.as_ref(), name.as_str()) {
            Some((ComponentItem::ComponentFunc(function), _)) => function
                .typecheck::<Params, Results>(&linked.instance_type())
                .map_err(|error| error.context(format!("`{name}` has another type"))),
            _ => bail!("it has no function `{name}`"),
        }
    }
}

/// The full name, such as `velocity:backend/counters@1.0.0`.
impl fmt::Display for Interface {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PACKAGE}/{}@{VERSION}", self.name())
    }
}

macro_rules! interfaces {
    ($($(#[$doc:meta])* $case:ident = $name:ident [$($accessor:ident),*];)*) => {
        /// An interface that a backend may export.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Interface {
            $($(#[$doc])* $case,)*
        }

        impl Interface {
            /// Every interface of the contract.
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// The short name, such as `counters`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => stringify!($name),)*
                }
            }
        }

        /// Where a component keeps the interfaces that it has.
        pub(crate) struct ExportIndices {
            $($name: Option<generated::$name::GuestIndices>,)*
        }

        impl ExportIndices {
            pub(crate) fn probe(linked: &InstancePre<GuestState>) -> Result<Self, LoadError> {
                Ok(Self {$($name: {
                    let interface = Interface::$case;
                    let locate = || {
                        $(interface.check(linked, stringify!($accessor), generated::$name::Guest::$accessor)?;)*
                        generated::$name::GuestIndices::new(linked)
                    };
                    let located = interface.is_exported_by(linked.component()).then(locate);
                    located.transpose().map_err(|error| LoadError::OtherShape {
                        interface,
                        reason: format!("{error:#}"),
                    })?
                },)*})
            }

            pub(crate) fn bind(
                &self,
                store: &mut Store<GuestState>,
                instance: &Instance,
            ) -> wasmtime::Result<Exports> {
                Ok(Exports {$(
                    $name: self.$name.as_ref().map(|at| at.load(&mut *store, instance)).transpose()?,
                )*})
            }
        }

        /// The interfaces of a running instance.
        pub(crate) struct Exports {
            $($name: Option<generated::$name::Guest>,)*
        }

        impl Exports {$(
            pub(crate) fn $name(&self) -> Result<&generated::$name::Guest, Fault> {
                self.$name.as_ref().ok_or(Fault::MissingInterface(Interface::$case))
            }
        )*}
    };
}

interfaces! {
    /// Opening, capabilities, health and clean-up. Every backend has it.
    Lifecycle = lifecycle [func_open, func_capabilities, func_check_health, func_sweep];
    /// Counts, sums and distinct counts over windows.
    Counters = counters [func_prepare, func_release, func_activate, func_apply, func_read, func_purge];
    /// Moving counter state in and out.
    Seeding = seeding [func_seed, func_export_page, func_marks, func_backdate];
    /// Small values with revisions.
    Records = records [func_get, func_apply, func_scan];
    /// Immutable payloads.
    Blobs = blobs [func_begin, func_write, func_finish, func_read, func_delete];
}
