// SPDX-License-Identifier: BSD-3-Clause
//! Values that know their SQL type, so that a call needs no round trip to be prepared.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::entries::Key;

/// Where a version of a row is: its `ctid`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place([u8; 6]);

/// The transaction that wrote a version of a row: its `xmin`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Writer([u8; 4]);

/// An argument of one of the schema's functions.
pub(crate) trait Argument {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

/// A value that can stand alone or in an array.
pub(crate) trait Element: ToSql + Sync {
    const TYPE: Type;
    const ARRAY: Type;
}

impl<T: Element> Argument for T {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        (self, T::TYPE)
    }
}

impl<T: Element> Argument for Vec<T> {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        (self, T::ARRAY)
    }
}

impl<T: Element> Element for Option<T> {
    const TYPE: Type = T::TYPE;
    const ARRAY: Type = T::ARRAY;
}

macro_rules! elements {
    ($($rust:ty => $single:ident, $array:ident;)*) => {$(
        impl Element for $rust {
            const TYPE: Type = Type::$single;
            const ARRAY: Type = Type::$array;
        }
    )*};
}

elements! {
    bool => BOOL, BOOL_ARRAY;
    i32 => INT4, INT4_ARRAY;
    i64 => INT8, INT8_ARRAY;
    &str => TEXT, TEXT_ARRAY;
    &[u8] => BYTEA, BYTEA_ARRAY;
    Vec<u8> => BYTEA, BYTEA_ARRAY;
    Key => BYTEA, BYTEA_ARRAY;
    Place => TID, TID_ARRAY;
    Writer => XID, XID_ARRAY;
}

/// Gives a type of ours its form on the wire, both ways.
macro_rules! binary {
    ($rust:ty, |$value:ident| $encoded:expr, |$bytes:ident| $decoded:expr) => {
        impl ToSql for $rust {
            fn to_sql(
                &self,
                _: &Type,
                out: &mut BytesMut,
            ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
                let $value = self;
                out.extend_from_slice(&$encoded);
                Ok(IsNull::No)
            }

            fn accepts(sql: &Type) -> bool {
                *sql == Self::TYPE
            }

            to_sql_checked!();
        }

        impl FromSql<'_> for $rust {
            fn from_sql(_: &Type, $bytes: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
                Ok($decoded)
            }

            fn accepts(sql: &Type) -> bool {
                *sql == Self::TYPE
            }
        }
    };
}

binary!(Key, |key| key.bytes(), |bytes| Key::parse(bytes).map_err(|error| error.message)?);
binary!(Place, |place| place.0, |bytes| Place(bytes.try_into()?));
binary!(Writer, |writer| writer.0, |bytes| Writer(bytes.try_into()?));
