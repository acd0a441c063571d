//! The kit's verdict on both backends.

use velocity_test_stores::Minio;

use super::support::{S3, hasty};
use crate::support::{only, run};

#[tokio::test]
async fn s3_blobs() {
    let server = Minio::start();
    let report = run(&S3, hasty(server.url(), &server.options()), &only("blob")).await;
    assert!(report.conforms(), "{report}");
}
