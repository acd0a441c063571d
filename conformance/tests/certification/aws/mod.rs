//! The `dynamodb` and `s3` backends, on emulators and behind a scripted mock.

mod certified;
mod payloads;
mod support;
