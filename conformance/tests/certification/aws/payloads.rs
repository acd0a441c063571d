// SPDX-License-Identifier: BSD-3-Clause
//! What payloads do on S3, beyond what the kit can see.

use velocity_sandbox::Instance;
use velocity_sandbox::contract::{ErrorKind, Payload};
use velocity_test_stores::{AwsMock, Message, Minio, Move};

use super::support::{S3, error_of, open, settings};

const KEY: &str = "velocity/payloads/acme~one/payload";

async fn store(instance: &mut Instance, name: &str, chunks: &[&[u8]]) -> Payload {
    let length = chunks.iter().map(|chunk| chunk.len() as u64).sum();
    let upload = instance.begin_upload(name, length).await.unwrap();
    let mut tokens = Vec::new();
    for (index, chunk) in (0..).zip(chunks) {
        tokens.push(instance.write_chunk(&upload, index, chunk).await.unwrap());
    }
    instance.finish_upload(&upload, &tokens).await.unwrap()
}

#[tokio::test]
async fn a_payload_is_one_exact_version_and_deleting_it_leaves_nothing() {
    let server = Minio::start();
    let mut s3 = open(&S3, settings(server.url(), &server.options())).await;
    s3.check_health().await.unwrap();
    let chunk = vec![7; 5 << 20];
    let payload = store(&mut s3, "acme/one", &[&chunk, b"end"]).await;
    store(&mut s3, "acme/one/more", &[b""]).await;
    assert_eq!(server.versions(KEY), [(KEY.to_owned(), payload.token.clone())]);

    server.request("PUT", &format!("/{KEY}"), "an impostor");
    server.request("DELETE", &format!("/{KEY}"), "");
    assert!(s3.read_payload(&payload, 0, 5 << 20).await.unwrap() == Some(chunk));
    assert_eq!(s3.read_payload(&payload, (5 << 20) - 1, 4).await.unwrap().unwrap(), b"\x07end");
    assert_eq!(s3.read_payload(&payload, 5 << 20, 4).await.unwrap(), None);

    let unfinished = s3.begin_upload("acme/two", 1).await.unwrap();
    for name in ["acme/one", "acme/two"] {
        assert!(!s3.delete_payload(name).await.unwrap());
    }
    assert!(s3.write_chunk(&unfinished, 0, b"x").await.is_err());
    assert_eq!(s3.read_payload(&payload, 0, 1).await.unwrap(), None);
    assert_eq!((server.versions("velocity/payloads").len(), server.uploads().len()), (1, 0));
}

#[tokio::test]
async fn a_bucket_without_versioning_takes_no_payload() {
    let server = Minio::without_versioning();
    let mut s3 = open(&S3, settings(server.url(), &server.options())).await;
    let error = error_of(s3.begin_upload("acme/one", 1).await);
    assert_eq!(error.kind, ErrorKind::Misconfigured);
    assert!(error.message.contains("versioning"), "{error:?}");
}

#[tokio::test]
async fn a_completion_is_believed_only_once_its_body_says_so() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let mut s3 = open(&S3, settings(mock.url(), &server.options())).await;
    let error = |code| Message::response(200, format!("  \n<Error><Code>{code}</Code></Error>"));
    let scripts = [
        ("passing", Move::Answer(error("InternalError")), true),
        ("blank", Move::Answer(Message::response(200, "  ")), true),
        ("lost", Move::Rewrite(Box::new(|_| None)), true),
        ("lasting", Move::Answer(error("InvalidPart")), false),
    ];
    for (name, first_reply, is_stored) in scripts {
        let upload = s3.begin_upload(name, 4).await.unwrap();
        let token = s3.write_chunk(&upload, 0, b"data").await.unwrap();
        mock.play("POST", [first_reply]);
        let finished = s3.finish_upload(&upload, &[token]).await;
        assert_eq!(
            server.versions(&format!("velocity/payloads/{name}")).len(),
            usize::from(is_stored)
        );
        if is_stored {
            assert_eq!(s3.read_payload(&finished.unwrap(), 0, 4).await.unwrap().unwrap(), b"data");
        } else {
            assert!(error_of(finished).message.contains("InvalidPart"));
        }
    }
}
