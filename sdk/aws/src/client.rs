// SPDX-License-Identifier: BSD-3-Clause
//! Signs requests, sends them side by side, and retries them while the call has time.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4;
use velocity_backend_sdk::{Error, Result, Settings};

use crate::credentials::Keyring;
use crate::endpoint::Endpoint;
use crate::failure::Remedy;
use crate::time::Deadline;
use crate::transport::Exchange;
use crate::{Backoff, Complaint, Failure, Request, Response};

/// Under the sandbox's limit on a call, so that a slow store is a typed failure.
const DEFAULT_TIMEOUT_MS: u32 = 4000;
/// Each takes a connection.
const MOST_IN_FLIGHT: usize = 32;
/// The pauses between the tries of a request add up to less than the callers' usual deadline.
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// What differs between services.
pub struct Service {
    /// As people know it.
    pub name: &'static str,
    /// As signatures name it.
    pub signing_name: &'static str,
    /// A larger body is left out of the signature, which spares hashing it.
    pub max_signed_bytes: usize,
    /// The error that a response states, if it is one.
    pub complaint: fn(&Request, &Response) -> Option<Complaint>,
}

/// The way to one service. Every request must be safe to send twice.
pub struct Client {
    service: &'static Service,
    endpoint: Endpoint,
    region: String,
    keyring: Keyring,
    timeout: Duration,
    deadline: Deadline,
}

impl Client {
    /// Takes `url`, `region`, `timeoutMs` and the options for credentials. It does no I/O.
    pub fn open(service: &'static Service, settings: &mut Settings) -> Result<Self> {
        let example = format!("https://{}.eu-west-1.amazonaws.com", service.signing_name);
        let bad_url = |cause| Error::misconfigured(format!("`url`: {cause}, as in {example}"));
        let endpoint: Endpoint = settings.required_url(&example)?.parse().map_err(bad_url)?;
        if endpoint.target != "/" {
            return Err(bad_url("name only the service's endpoint, with no path"));
        }
        let region = crate::required_name(settings, "region", "eu-west-1")?;
        let timeout_ms = settings.option("timeoutMs")?.map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get);
        let timeout = Duration::from_millis(timeout_ms.into());
        let keyring = Keyring::open(settings)?;
        Ok(Self { service, endpoint, region, keyring, timeout, deadline: Deadline::after(timeout) })
    }

    /// The region that requests are signed for.
    pub fn region(&self) -> &str {
        &self.region
    }

    /// Starts the time of one call of the backend, which all requests from now on share.
    pub fn start_call(&mut self) {
        self.deadline = Deadline::after(self.timeout);
    }

    /// Pauses of at most `longest`, for as long as the call has time.
    pub fn backoff(&self, longest: Duration) -> Backoff {
        Backoff::new(longest, self.deadline)
    }

    /// Sends one request.
    pub fn send(&mut self, request: Request) -> Result<Response, Failure> {
        self.send_all(&[request]).pop().expect("a result for each request")
    }

    /// Sends requests in no particular order, and gives their results in theirs.
    pub fn send_all(&mut self, requests: &[Request]) -> Vec<Result<Response, Failure>> {
        let mut results = self.try_once(requests.iter());
        let mut backoff = self.backoff(LONGEST_PAUSE);
        for tries in 1.. {
            let failures = results.iter().enumerate();
            let again: Vec<_> = failures
                .filter_map(|(index, result)| Some((index, result.as_ref().err()?.clone())))
                .filter(|(_, failure)| tries < most_tries(failure.remedy))
                .collect();
            if again.is_empty() || !backoff.pause() {
                break;
            }
            if again.iter().any(|(_, failure)| failure.remedy == Remedy::NewCredentials) {
                self.keyring.distrust();
            }
            let retried = self.try_once(again.iter().map(|(index, _)| &requests[*index]));
            for ((index, earlier), result) in again.into_iter().zip(retried) {
                results[index] = result.map_err(|failure| Failure {
                    is_in_doubt: failure.is_in_doubt || earlier.is_in_doubt,
                    ..failure
                });
            }
        }
        results
    }

    fn try_once<'a>(
        &mut self,
        requests: impl ExactSizeIterator<Item = &'a Request>,
    ) -> Vec<Result<Response, Failure>> {
        if requests.len() == 0 {
            return Vec::new();
        }
        let credentials = self.keyring.current(self.deadline).map_err(Failure::unsent);
        let mut results = Vec::with_capacity(requests.len());
        let mut in_flight = VecDeque::new();
        for request in requests {
            if in_flight.len() == MOST_IN_FLIGHT {
                results.extend(in_flight.pop_front().map(|sent| self.finish(sent)));
            }
            in_flight.push_back((
                request,
                credentials.clone().and_then(|keys| self.start(request, keys)),
            ));
        }
        results.extend(in_flight.into_iter().map(|sent| self.finish(sent)));
        results
    }

    fn start(&self, request: &Request, credentials: Credentials) -> Result<Exchange<'_>, Failure> {
        let signature = self.sign(request, credentials).ok_or_else(|| {
            Failure::unsent(Error::misconfigured("a request cannot be signed with these settings"))
        })?;
        Exchange::start(&self.endpoint, request, &signature, self.deadline)
    }

    fn finish(
        &self,
        (request, exchange): (&Request, Result<Exchange<'_>, Failure>),
    ) -> Result<Response, Failure> {
        let response = exchange?.finish()?;
        match (self.service.complaint)(request, &response) {
            Some(complaint) => Err(Failure::answered(self.service.name, &response, complaint)),
            None => Ok(response),
        }
    }

    /// The headers that sign the request.
    fn sign(
        &self,
        request: &Request,
        credentials: Credentials,
    ) -> Option<Vec<(&'static str, String)>> {
        // These are S3's rules. Every other service is asked at `/`, where they make no difference.
        let mut settings = SigningSettings::default();
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        if self.service.signing_name == "s3" {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        let identity = credentials.into();
        let signer = v4::SigningParams::builder().identity(&identity).region(&self.region);
        let signer = signer.name(self.service.signing_name).time(SystemTime::now());
        let signer = signer.settings(settings).build().ok()?.into();

        let body = match &request.body {
            body if body.len() > self.service.max_signed_bytes => SignableBody::UnsignedPayload,
            body => SignableBody::Bytes(body),
        };
        let scheme = if self.endpoint.is_tls { "https" } else { "http" };
        let url = format!("{scheme}://{}{}", self.endpoint.authority, request.target);
        let headers = request.headers.iter().map(|(name, value)| (*name, value.as_str()));
        let signable = SignableRequest::new(request.method, url, headers, body).ok()?;
        let (headers, _) = sign(signable, &signer).ok()?.into_parts().0.into_parts();
        Some(headers.iter().map(|header| (header.name(), header.value().to_owned())).collect())
    }
}

fn most_tries(remedy: Remedy) -> u32 {
    match remedy {
        Remedy::None => 1,
        Remedy::NewConnection | Remedy::NewCredentials => 3,
        Remedy::Patience => 8,
    }
}
