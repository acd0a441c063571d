//! Reads what a caller sent. Each mistake becomes a problem that names its field.

mod body;
mod event;
mod head;
mod json;
mod room;
#[cfg(test)]
mod tests;
mod upload;

pub(crate) use body::{read_body, read_body_within};
pub(crate) use event::{parse_batch, parse_event};
pub(crate) use head::{IDEMPOTENCY_KEY, check_parameters, deadline, header, parameter};
pub(crate) use json::text_of;
pub(crate) use room::{Room, Share};
pub(crate) use upload::Upload;
