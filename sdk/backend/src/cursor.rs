// SPDX-License-Identifier: BSD-3-Clause
//! Cursors for purges and exports. The next slice may run on another instance, so all that it
//! needs to know travels in the cursor.
//!
//! ```
//! use velocity_backend_sdk::cursor;
//!
//! assert_eq!(cursor::resume::<u64>(None)?, 0);
//! assert_eq!(cursor::resume::<u64>(Some(&cursor::save(&42u64)))?, 42);
//! # Ok::<(), velocity_backend_sdk::Error>(())
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, stored};

/// The cursor from which [`resume`] gives `progress` back.
pub fn save(progress: &impl Serialize) -> Vec<u8> {
    stored::encode(progress)
}

/// The progress that a cursor holds, or the default at the start.
pub fn resume<T: DeserializeOwned + Default>(cursor: Option<&[u8]>) -> Result<T> {
    let progress = cursor.map(postcard::from_bytes).transpose();
    Ok(progress
        .map_err(|_| Error::other("the cursor is not one of this backend's"))?
        .unwrap_or_default())
}
