// SPDX-License-Identifier: BSD-3-Clause
//! Feature definitions: the file format, windows and validation.
//!
//! [`FeatureSet::parse`] reads a feature file and checks it against what each backend declares.
//! [`Feature::series`] turns one definition into what its backend stores.

mod buckets;
mod changes;
mod feature;
mod identity;
mod keyword;
mod length;
mod parse;
mod set;
mod zone;

pub use changes::{Change, ChangeKind};
pub use feature::{Feature, Filter, Window};
pub use length::{Length, LengthError};
pub use set::{Backends, FeatureSet};
pub use velocity_document::{Mistake, Mistakes, Source};
pub use velocity_sandbox::WindowType;
pub use velocity_sandbox::contract::Aggregation;
