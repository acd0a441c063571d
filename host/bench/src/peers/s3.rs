// SPDX-License-Identifier: BSD-3-Clause
//! An upload and a download straight to the S3 server, with no signature and no checksum.

use anyhow::{Result, ensure};
use serde_json::json;
use velocity_test_stores::Minio;

use crate::client::{self, Connection};
use crate::figures::Figures;
use crate::runs::gate;

pub(crate) fn direct(mib: usize) -> Result<Figures> {
    let minio = Minio::start();
    let open_to_all = json!({"Version": "2012-10-17", "Statement": [{
        "Effect": "Allow",
        "Principal": {"AWS": ["*"]},
        "Action": ["s3:GetObject", "s3:PutObject"],
        "Resource": ["arn:aws:s3:::velocity/*"],
    }]});
    let reply = minio.request("PUT", "?policy", open_to_all.to_string());
    ensure!(reply.status() < 300, "{}", reply.text());
    client::block_on(async {
        let mut connection = Connection::open(minio.port()).await?;
        let upload = gate::upload(&mut connection, "/velocity/data", "", mib).await?;
        Ok(gate::download(&mut connection, "/velocity/data", mib).await?.and(upload))
    })
}
