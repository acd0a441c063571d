// SPDX-License-Identifier: BSD-3-Clause
//! Stand-ins for AWS: MinIO for S3, dynoxide for DynamoDB, and a mock for what neither ever does.

mod dynoxide;
mod emulator;
mod message;
mod minio;
mod mock;

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, sign,
};
use aws_sigv4::sign::v4;

pub use self::dynoxide::Dynoxide;
pub use self::message::Message;
pub use self::minio::Minio;
pub use self::mock::{AwsMock, Move};

const REGION: &str = "us-east-1";
const ACCESS_KEY_ID: &str = "dummy-key-id";
const SECRET_ACCESS_KEY: &str = "dummy-secret-key";

/// The options with which a backend signs in to either server.
pub const AWS_OPTIONS: [(&str, &str); 3] =
    [("region", REGION), ("accessKeyId", ACCESS_KEY_ID), ("secretAccessKey", SECRET_ACCESS_KEY)];

/// Signs a request with the dummy keys, and sends it to a port on loopback.
fn call(service: &str, port: u16, request: Message) -> Option<Message> {
    let mut request = request.with("host", &format!("127.0.0.1:{port}"));
    let mut settings = SigningSettings::default();
    settings.percent_encoding_mode = PercentEncodingMode::Single;
    settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    let identity = Credentials::new(ACCESS_KEY_ID, SECRET_ACCESS_KEY, None, None, "test").into();
    let signer = v4::SigningParams::builder().identity(&identity).region(REGION).name(service);
    let signer = signer.time(SystemTime::now()).settings(settings).build().expect("a signer");
    let signable = SignableRequest::new(
        request.method(),
        format!("http://127.0.0.1:{port}{}", request.target()),
        request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())),
        SignableBody::Bytes(&request.body),
    );
    let signed = sign(signable.expect("a valid request"), &signer.into()).expect("a signature");
    for (name, value) in signed.output().headers() {
        request = request.with(name, value);
    }
    request.send_to(port)
}
