// SPDX-License-Identifier: BSD-3-Clause
//! The `dynamodb` and `s3` backends, on emulators and behind a scripted mock.

mod certified;
mod credentials;
mod dynamodb_faults;
mod formats;
mod payloads;
mod requests;
mod s3_faults;
mod setup;
mod storage;
mod support;
