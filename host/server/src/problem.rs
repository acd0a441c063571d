// SPDX-License-Identifier: BSD-3-Clause
//! RFC 9457 problems. Every error becomes HTTP through one; the gate's are in `gate::problems`.

use std::fmt::Display;

use http::header::{ALLOW, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};
use velocity_document::{Mistake, quoted};
use velocity_engine::{Failure, FailureCode, OperationError, Rejection};

use crate::reply::{self, Json, Response};

/// What callers branch on. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    Validation,
    Unauthenticated,
    Forbidden,
    NotFound,
    UnknownNamespace,
    UnknownVersion,
    MethodNotAllowed,
    IdempotencyConflict,
    ManagedByFile,
    PreconditionFailed,
    TooLarge,
    UnsupportedWindow,
    UnknownFeature,
    InvalidFeatures,
    MixedBackends,
    Overloaded,
    Unavailable,
    DeadlineExceeded,
    /// One of the Version Gate's, which `gate::problems` lists.
    Gate(&'static str, StatusCode),
}

impl Code {
    pub(crate) fn name(self) -> &'static str {
        self.on_the_wire().0
    }

    fn status(self) -> StatusCode {
        self.on_the_wire().1
    }

    fn on_the_wire(self) -> (&'static str, StatusCode) {
        match self {
            Self::Validation => ("VALIDATION", StatusCode::BAD_REQUEST),
            Self::Unauthenticated => ("UNAUTHENTICATED", StatusCode::UNAUTHORIZED),
            Self::Forbidden => ("FORBIDDEN", StatusCode::FORBIDDEN),
            Self::NotFound => ("NOT_FOUND", StatusCode::NOT_FOUND),
            Self::UnknownNamespace => ("UNKNOWN_NAMESPACE", StatusCode::NOT_FOUND),
            Self::UnknownVersion => ("UNKNOWN_VERSION", StatusCode::NOT_FOUND),
            Self::MethodNotAllowed => ("METHOD_NOT_ALLOWED", StatusCode::METHOD_NOT_ALLOWED),
            Self::IdempotencyConflict => ("IDEMPOTENCY_CONFLICT", StatusCode::CONFLICT),
            Self::ManagedByFile => ("MANAGED_BY_FILE", StatusCode::CONFLICT),
            Self::PreconditionFailed => ("PRECONDITION_FAILED", StatusCode::PRECONDITION_FAILED),
            Self::TooLarge => ("TOO_LARGE", StatusCode::PAYLOAD_TOO_LARGE),
            Self::UnsupportedWindow => ("UNSUPPORTED_WINDOW", StatusCode::UNPROCESSABLE_ENTITY),
            Self::UnknownFeature => ("UNKNOWN_FEATURE", StatusCode::UNPROCESSABLE_ENTITY),
            Self::InvalidFeatures => ("INVALID_FEATURES", StatusCode::UNPROCESSABLE_ENTITY),
            Self::MixedBackends => ("MIXED_BACKENDS", StatusCode::UNPROCESSABLE_ENTITY),
            Self::Overloaded => ("OVERLOADED", StatusCode::TOO_MANY_REQUESTS),
            Self::Unavailable => ("UNAVAILABLE", StatusCode::SERVICE_UNAVAILABLE),
            Self::DeadlineExceeded => ("DEADLINE_EXCEEDED", StatusCode::GATEWAY_TIMEOUT),
            Self::Gate(name, status) => (name, status),
        }
    }
}

impl From<FailureCode> for Code {
    fn from(code: FailureCode) -> Self {
        match code {
            FailureCode::Overloaded => Self::Overloaded,
            FailureCode::Unavailable => Self::Unavailable,
            FailureCode::DeadlineExceeded => Self::DeadlineExceeded,
            FailureCode::IdempotencyConflict => Self::IdempotencyConflict,
        }
    }
}

/// Boxed, so that results stay small on the path where nothing goes wrong.
#[derive(Debug)]
pub(crate) struct Problem(Box<Details>);

#[derive(Debug)]
struct Details {
    code: Code,
    detail: String,
    field: Option<String>,
    header: Option<(HeaderName, HeaderValue)>,
    /// Further members, rendered.
    members: Option<Json>,
}

impl Problem {
    #[cold]
    pub(crate) fn new(code: Code, detail: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            detail: detail.into(),
            field: None,
            header: None,
            members: None,
        }))
    }

    /// A field, header or parameter breaks a rule, which reads on from its name.
    #[cold]
    pub(crate) fn invalid(field: impl Display, rule: impl Display) -> Self {
        let field = field.to_string();
        Self::new(Code::Validation, format!("{} {rule}", quoted(&field))).at(&field)
    }

    #[cold]
    pub(crate) fn unknown(kind: &str, name: &str, valid: &[&str]) -> Self {
        Self::new(Code::Validation, velocity_document::unknown(kind, name, valid.iter().copied()))
            .at(name)
    }

    pub(crate) fn method_not_allowed(allowed: &str) -> Self {
        Self::new(Code::MethodNotAllowed, format!("this route takes {allowed}"))
            .with_header(allowed.parse().ok().map(|allowed| (ALLOW, allowed)))
    }

    pub(crate) fn with_header(mut self, header: Option<(HeaderName, HeaderValue)>) -> Self {
        self.0.header = header;
        self
    }

    pub(crate) fn code(&self) -> Code {
        self.0.code
    }

    /// Names the field at fault.
    pub(crate) fn at(mut self, field: &str) -> Self {
        const MAX_FIELD_BYTES: usize = 256;
        self.0.field = Some(field[..field.floor_char_boundary(MAX_FIELD_BYTES)].to_owned());
        self
    }

    /// Adds members, such as `"features":{}`, with no braces around them.
    pub(crate) fn with_members(mut self, members: Json) -> Self {
        self.0.members = Some(members);
        self
    }

    /// Writes it as an object within a larger reply.
    pub(crate) fn write(&self, json: &mut Json) {
        self.write_members(json.raw("{"));
        json.raw("}");
    }

    fn write_members(&self, json: &mut Json) {
        let status = self.0.code.status();
        json.raw(r#""type":"about:blank","title":"#)
            .string(status.canonical_reason().unwrap_or_default());
        json.raw(r#","status":"#).raw(status.as_str());
        self.write_cause(json);
        if let Some(members) = &self.0.members {
            json.raw(",").append(members);
        }
    }

    /// Adds the code, the detail and the field to an object that has other members already.
    pub(crate) fn write_cause(&self, json: &mut Json) {
        let Details { code, detail, field, .. } = &*self.0;
        json.raw(r#","code":"#).string(code.name()).raw(r#","detail":"#).string(detail);
        if let Some(field) = field {
            json.raw(r#","field":"#).string(field);
        }
    }

    /// What the audit log keeps of a problem that ended an operation.
    pub(crate) fn audited(&self) -> String {
        self.0.detail.clone()
    }

    /// The whole reply to a request for this path.
    #[cold]
    pub(crate) fn into_response(self, path: &str) -> Response {
        let mut json = Json::default();
        self.write_members(json.raw("{"));
        json.raw(r#","instance":"#).string(path).raw("}");
        let mut response = reply::ok("application/problem+json", json.into_bytes());
        *response.status_mut() = self.0.code.status();
        response.headers_mut().extend(match self.0.code {
            Code::Unauthenticated => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Code::Overloaded => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => self.0.header,
        });
        response
    }
}

impl From<Rejection> for Problem {
    #[cold]
    fn from(rejection: Rejection) -> Self {
        let code = match rejection {
            Rejection::NotLoaded => return Self::new(Code::Unavailable, rejection.to_string()),
            Rejection::Invalid { .. } => Code::Validation,
            Rejection::TooLarge { .. } => Code::TooLarge,
            Rejection::UnsupportedWindow(_) => Code::UnsupportedWindow,
            Rejection::UnknownFeature { .. } => Code::UnknownFeature,
            Rejection::MixedBackends { .. } => Code::MixedBackends,
        };
        Self::new(code, rejection.to_string()).at(rejection.field())
    }
}

impl From<OperationError> for Problem {
    fn from(error: OperationError) -> Self {
        let detail = error.to_string();
        match error {
            OperationError::Rejected(rejection) => rejection.into(),
            OperationError::Backend(failure) => (&failure).into(),
            OperationError::Unfit { field, .. } => Self::new(Code::Validation, detail).at(field),
            OperationError::NoControl
            | OperationError::Unaudited(_)
            | OperationError::OtherSecret(_) => Self::new(Code::Unavailable, detail),
            OperationError::ManagedByFile => Self::new(Code::ManagedByFile, detail),
            OperationError::OtherVersion(_) => {
                Self::new(Code::PreconditionFailed, detail).at("If-Match")
            }
            OperationError::InvalidFeatures(mistakes) => {
                let errors = mistakes.listed().iter().map(feature_error);
                let errors = json!({"errors": Value::from_iter(errors)});
                Self::new(Code::InvalidFeatures, detail).with_members(Json::members_of(&errors))
            }
        }
    }
}

fn feature_error(Mistake { site, message }: &Mistake) -> Value {
    json!({"line": site.line, "column": site.column, "path": site.path, "message": message})
}

impl From<&Failure> for Problem {
    fn from(failure: &Failure) -> Self {
        Self::new(failure.code.into(), &*failure.detail)
    }
}
