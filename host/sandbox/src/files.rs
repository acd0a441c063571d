// SPDX-License-Identifier: BSD-3-Clause
//! Reading the files that the operator names.

use std::io::{self, Read};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::File;

/// Opens the path afresh, following links, which is how secret mounts swap in a new value.
pub(crate) fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open_ambient(path, ambient_authority())?;
    if file.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        let reason = format!("it is larger than {max_bytes} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    Ok(bytes)
}
