// SPDX-License-Identifier: BSD-3-Clause
//! Why a request failed, and what can be done about it.

use serde::Deserialize;
use velocity_backend_sdk::{Error, ErrorKind};

use crate::Response;

/// The service has turned the request away for now, and did nothing.
const BUSY: [&str; 10] = [
    "ConditionalRequestConflict",
    "OperationAborted",
    "ProvisionedThroughputExceeded",
    "RequestLimitExceeded",
    "RequestTimeout",
    "SlowDown",
    "Throttling",
    "ThrottlingError",
    "TooManyRequests",
    "TransactionConflict",
];

/// The service may have acted, or may be acting still, whatever the status.
const UNSETTLED: [&str; 3] = ["InternalError", "ServiceUnavailable", "TransactionInProgress"];

/// The credentials are at fault.
const UNRECOGNISED: [&str; 9] = [
    "ExpiredToken",
    "IncompleteSignature",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignature",
    "InvalidToken",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
    "UnrecognizedClient",
];

/// The settings or the permissions are at fault.
const MISPLACED: [&str; 6] = [
    "AccessDenied",
    "AuthorizationHeaderMalformed",
    "NoSuchBucket",
    "PermanentRedirect",
    "RequestTimeTooSkewed",
    "ResourceNotFound",
];

const FULL: [&str; 2] = ["ItemCollectionSizeLimitExceeded", "XMinioStorageFull"];

/// An error as a service states it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Complaint {
    /// Such as `NoSuchKey`.
    pub code: String,
    /// For people.
    pub message: String,
}

/// What may make another try succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remedy {
    None,
    Patience,
    NewConnection,
    NewCredentials,
}

/// A request that did not succeed.
#[derive(Debug, Clone)]
pub struct Failure {
    /// What to tell the operator.
    pub error: Error,
    /// The status of the last reply, or 0 if there was none.
    pub status: u16,
    /// The service's code in the last reply, less any `Exception` at its end.
    pub code: String,
    /// This try, or an earlier one, may have been carried out.
    pub is_in_doubt: bool,
    pub(crate) remedy: Remedy,
}

impl Failure {
    /// Of a request that never left.
    pub(crate) fn unsent(error: Error) -> Self {
        let is_passing = error.kind == ErrorKind::Unavailable;
        let remedy = if is_passing { Remedy::NewConnection } else { Remedy::None };
        Self { error, status: 0, code: String::new(), is_in_doubt: false, remedy }
    }

    /// Of a request that got no whole reply.
    pub(crate) fn in_doubt(error: Error) -> Self {
        Self { is_in_doubt: true, ..Self::unsent(error) }
    }

    /// Of a request that `service` answered with an error.
    pub(crate) fn answered(service: &str, response: &Response, complaint: Complaint) -> Self {
        let Complaint { code, mut message } = complaint;
        let (status, code) = (response.status, code.trim_end_matches("Exception"));
        let (kind, remedy, is_in_doubt) = if BUSY.contains(&code) || status == 429 {
            (ErrorKind::Unavailable, Remedy::Patience, false)
        } else if FULL.contains(&code) {
            (ErrorKind::Full, Remedy::None, false)
        } else if UNSETTLED.contains(&code) || status >= 500 {
            (ErrorKind::Unavailable, Remedy::Patience, true)
        } else if UNRECOGNISED.contains(&code) {
            // The service's own text can quote the request, with its session token.
            message = "check the credentials, `region` and this server's clock".to_owned();
            (ErrorKind::Misconfigured, Remedy::NewCredentials, false)
        } else if MISPLACED.contains(&code) || matches!(status, 300..=399 | 401 | 403) {
            (ErrorKind::Misconfigured, Remedy::None, false)
        } else {
            (ErrorKind::Other, Remedy::None, status < 300)
        };
        let account = format!("{service} answered {status} {code}: {message}");
        let error = Error::new(kind, account.trim_end_matches([':', ' ']));
        Self { error, status, code: code.to_owned(), is_in_doubt, remedy }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
