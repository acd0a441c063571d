//! A download straight from the S3 server.

use anyhow::Result;

use crate::figures::Figures;

pub(crate) fn direct_get(_mib: usize) -> Result<Figures> {
    Ok(Figures::default())
}
