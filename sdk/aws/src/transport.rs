// SPDX-License-Identifier: BSD-3-Clause
//! One HTTP exchange, through `wasi:http`. Several can be under way at once.

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, FutureIncomingResponse, IncomingResponse, Method, OutgoingBody,
    OutgoingRequest, Scheme,
};
use wasip2::io::streams::StreamError;

use velocity_backend_sdk::{Error, ErrorKind};

use crate::Failure;
use crate::endpoint::Endpoint;
use crate::time::Deadline;

/// More than any reply that is asked for: the contract's largest chunk of a payload.
const MAX_BODY_BYTES: usize = 16 << 20;

/// A request, not yet signed. It has no `Debug`, since it may hold a token.
pub struct Request {
    /// `GET`, `PUT` and so on.
    pub method: &'static str,
    /// The path and the query, [escaped](crate::escape).
    pub target: String,
    /// With names in lower case.
    pub headers: Vec<(&'static str, String)>,
    /// Perhaps empty.
    pub body: Vec<u8>,
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &'static str, target: impl Into<String>) -> Self {
        Self { method, target: target.into(), headers: Vec::new(), body: Vec::new() }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }
}

/// A whole response.
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    headers: Vec<(String, Vec<u8>)>,
    /// Perhaps empty.
    pub body: Vec<u8>,
}

impl Response {
    /// The value of a header, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(given, _)| given == name)?;
        str::from_utf8(value).ok()
    }
}

/// A request that is on its way.
pub(crate) struct Exchange<'a> {
    endpoint: &'a Endpoint,
    response: FutureIncomingResponse,
    deadline: Deadline,
}

impl<'a> Exchange<'a> {
    /// Sends the request, with more headers. Only a large body makes this wait.
    pub(crate) fn start(
        endpoint: &'a Endpoint,
        request: &Request,
        more_headers: &[(&'static str, String)],
        deadline: Deadline,
    ) -> Result<Self, Failure> {
        if deadline.has_passed() {
            return Err(Failure::unsent(timed_out(endpoint)));
        }
        let malformed = || {
            let message = "a setting or a credential has a character that HTTP does not allow";
            Failure::unsent(Error::misconfigured(message))
        };
        let outgoing = head(endpoint, request, more_headers).ok_or_else(malformed)?;
        let body = outgoing.body().expect("the body is taken once");
        let response =
            outgoing_handler::handle(outgoing, None).map_err(|code| broken(endpoint, &code))?;
        // If the body cannot be sent, the response says why.
        let _ = send_body(body, &request.body, deadline);
        Ok(Self { endpoint, response, deadline })
    }

    /// Waits for all of the response.
    pub(crate) fn finish(self) -> Result<Response, Failure> {
        self.deadline.wait_for(&self.response.subscribe());
        let Some(arrived) = self.response.get() else { return Err(self.late()) };
        let incoming = arrived.expect("the response is taken once");
        let incoming = incoming.map_err(|code| broken(self.endpoint, &code))?;
        let (status, headers) = (incoming.status(), incoming.headers().entries());
        let mut response = Response { status, headers, body: Vec::new() };
        let length = response.header("content-length").and_then(|length| length.parse().ok());
        response.body = self.receive_body(&incoming, length.unwrap_or(0))?;
        Ok(response)
    }

    fn receive_body(&self, incoming: &IncomingResponse, length: usize) -> Result<Vec<u8>, Failure> {
        let body = incoming.consume().expect("the body is taken once");
        let stream = body.stream().expect("the stream is taken once");
        let mut bytes = Vec::with_capacity(length.min(MAX_BODY_BYTES));
        while bytes.len() <= MAX_BODY_BYTES {
            match stream.read(MAX_BODY_BYTES as u64) {
                Ok(part) if !part.is_empty() => bytes.extend_from_slice(&part),
                Ok(_) if self.deadline.wait_for(&stream.subscribe()) => {}
                Ok(_) => return Err(self.late()),
                Err(StreamError::Closed) => return Ok(bytes),
                Err(StreamError::LastOperationFailed(_)) => {
                    return Err(broken(self.endpoint, &ErrorCode::HttpResponseIncomplete));
                }
            }
        }
        let message = format!("{} sent a reply of over 16 MiB", self.endpoint.authority);
        Err(Failure::in_doubt(Error::other(message)))
    }

    fn late(&self) -> Failure {
        Failure::in_doubt(timed_out(self.endpoint))
    }
}

fn head(
    endpoint: &Endpoint,
    request: &Request,
    more_headers: &[(&'static str, String)],
) -> Option<OutgoingRequest> {
    // Without a length, even an empty DELETE would be sent in chunks, which S3 refuses.
    let length =
        (request.method != "GET").then(|| ("content-length", request.body.len().to_string()));
    let headers = request.headers.iter().chain(more_headers).chain(&length);
    let headers = headers.map(|(name, value)| ((*name).to_owned(), value.clone().into_bytes()));
    let outgoing = OutgoingRequest::new(Fields::from_list(&headers.collect::<Vec<_>>()).ok()?);
    outgoing.set_method(&Method::Other(request.method.to_owned())).ok()?;
    outgoing.set_scheme(Some(if endpoint.is_tls { &Scheme::Https } else { &Scheme::Http })).ok()?;
    outgoing.set_authority(Some(&endpoint.authority)).ok()?;
    outgoing.set_path_with_query(Some(&request.target)).ok()?;
    Some(outgoing)
}

fn send_body(body: OutgoingBody, mut rest: &[u8], deadline: Deadline) -> Option<()> {
    let stream = body.write().ok()?;
    while !rest.is_empty() {
        match stream.check_write().ok()? {
            0 => deadline.wait_for(&stream.subscribe()).then_some(())?,
            room => stream.write(rest.split_off(..rest.len().min(room as usize))?).ok()?,
        }
    }
    drop(stream);
    OutgoingBody::finish(body, None).ok()
}

fn timed_out(endpoint: &Endpoint) -> Error {
    Error::unavailable(format!("{} did not answer within `timeoutMs`", endpoint.authority))
}

fn broken(endpoint: &Endpoint, code: &ErrorCode) -> Failure {
    use ErrorKind::{Misconfigured, Unavailable};
    let authority = &endpoint.authority;
    let (kind, cause) = match code {
        ErrorCode::HttpRequestDenied => (Misconfigured, "it is not granted; add it to `allow`"),
        ErrorCode::TlsProtocolError => (Unavailable, "TLS failed; the server's log says why"),
        ErrorCode::DestinationNotFound => (Unavailable, "its name does not resolve"),
        ErrorCode::ConnectionRefused => (Unavailable, "the connection was refused"),
        ErrorCode::ConnectionTimeout => (Unavailable, "connecting timed out"),
        ErrorCode::ConnectionLimitReached => (Unavailable, "`limits.connections` is used up"),
        _ => {
            let message = format!("the connection to {authority} broke");
            return Failure::in_doubt(Error::unavailable(message));
        }
    };
    Failure::unsent(Error::new(kind, format!("cannot reach {authority}: {cause}")))
}
