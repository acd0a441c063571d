// SPDX-License-Identifier: BSD-3-Clause
//! The exports for records and blobs, which keep nothing.

use crate::bindings::exports::velocity::backend::blobs::{self, Payload, Upload};
use crate::bindings::exports::velocity::backend::records::{
    self, Commit, Found, Lookup, Page, Span, Verdict,
};
use crate::bindings::velocity::backend::types::Error;
use crate::contract::{Puppet, answer};

fn how_many(asked: usize) -> usize {
    asked - usize::from(answer() == "too-few")
}

impl records::Guest for Puppet {
    fn get(lookups: Vec<Lookup>, _: Option<i64>) -> Result<Vec<Found>, Error> {
        Ok(vec![Found { now: 1, items: Vec::new() }; how_many(lookups.len())])
    }

    fn apply(commits: Vec<Commit>, _: Option<i64>) -> Result<Vec<Verdict>, Error> {
        Ok(vec![Verdict::Committed; how_many(commits.len())])
    }

    fn scan(_: Span, _: Option<i64>) -> Result<Page, Error> {
        Ok(Page { items: Vec::new(), resume: None })
    }
}

impl blobs::Guest for Puppet {
    fn begin(name: String, _: u64) -> Result<String, Error> {
        Ok(name)
    }

    fn write(upload: Upload, _: u32, _: Vec<u8>) -> Result<String, Error> {
        Ok(upload.token)
    }

    fn finish(upload: Upload, _: Vec<String>) -> Result<String, Error> {
        Ok(upload.token)
    }

    fn read(_: Payload, _: u64, length: u32) -> Result<Option<Vec<u8>>, Error> {
        Ok(Some(vec![0; how_many(length as usize)]))
    }

    fn delete(_: String) -> Result<bool, Error> {
        Ok(false)
    }
}
