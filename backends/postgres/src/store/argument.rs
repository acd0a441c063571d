//! Values that know their SQL type, so that a call needs no round trip to be prepared.

use tokio_postgres::types::{ToSql, Type};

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
}
