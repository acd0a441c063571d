// SPDX-License-Identifier: BSD-3-Clause
//! Services that issue temporary credentials.

use aws_credential_types::Credentials;
use aws_smithy_types::date_time::{DateTime, Format};
use serde::Deserialize;
use velocity_backend_sdk::{Error, Result, Settings, secret};

use super::{Source, required_secret, tidy};
use crate::endpoint::Endpoint;
use crate::time::Deadline;
use crate::transport::Exchange;
use crate::{Complaint, Failure, Request, escape};

const TOKEN_SECRET: &str = "webIdentityToken";

/// STS, which takes a service account's token for a role's credentials, as on EKS.
pub(super) struct WebIdentity {
    endpoint: Endpoint,
    role_arn: String,
}

impl WebIdentity {
    pub(super) fn open(settings: &mut Settings) -> Result<Option<Self>> {
        match (settings.option("roleArn")?, settings.option("stsUrl")?, secret(TOKEN_SECRET)) {
            (Some(role_arn), Some(endpoint), Some(_)) => Ok(Some(Self { endpoint, role_arn })),
            (None, None, None) => Ok(None),
            _ => Err(Error::misconfigured(format!(
                "a web identity needs the options `roleArn` and `stsUrl`, and the secret \
                 `{TOKEN_SECRET}`"
            ))),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct StsReply {
    assume_role_with_web_identity_result: Option<Assumed>,
    #[serde(default)]
    error: Complaint,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Assumed {
    credentials: Issued,
}

impl Source for WebIdentity {
    fn fetch(&self, deadline: Deadline) -> Result<Credentials> {
        let form = format!(
            "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleSessionName=velocity\
             &RoleArn={}&WebIdentityToken={}",
            escape(&self.role_arn),
            escape(&required_secret(TOKEN_SECRET)?)
        );
        let request = Request::new("POST", &self.endpoint.target)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form);
        let response = Exchange::start(&self.endpoint, &request, &[], deadline)?.finish()?;
        let complaint = match quick_xml::de::from_reader(response.body.as_slice()) {
            Ok(StsReply { assume_role_with_web_identity_result: Some(assumed), .. }) => {
                return assumed.credentials.try_into();
            }
            Ok(StsReply { error, .. }) => error,
            Err(_) => no_credentials(),
        };
        Err(Failure::answered("STS", &response, complaint).into())
    }
}

/// The agent that ECS, or EKS Pod Identity, runs beside a container.
pub(super) struct Container(Endpoint);

impl Container {
    pub(super) fn open(settings: &mut Settings) -> Result<Option<Self>> {
        Ok(settings.option("containerUrl")?.map(Self))
    }
}

impl Source for Container {
    fn fetch(&self, deadline: Deadline) -> Result<Credentials> {
        let token = secret("containerToken").map(|token| ("authorization", tidy(&token).into()));
        let request = Request::new("GET", &self.0.target);
        let response = Exchange::start(&self.0, &request, token.as_slice(), deadline)?.finish()?;
        match serde_json::from_slice::<Issued>(&response.body) {
            Ok(issued) => issued.try_into(),
            Err(_) => Err(Failure::answered("`containerUrl`", &response, no_credentials()).into()),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issued {
    access_key_id: String,
    secret_access_key: String,
    #[serde(alias = "Token")]
    session_token: String,
    expiration: String,
}

impl TryFrom<Issued> for Credentials {
    type Error = Error;

    fn try_from(issued: Issued) -> Result<Self> {
        let Issued { access_key_id, secret_access_key, session_token, expiration } = issued;
        let expiry = DateTime::from_str(&expiration, Format::DateTimeWithOffset).ok();
        let expiry = expiry.and_then(|expiry| expiry.try_into().ok());
        let expiry = expiry.ok_or_else(|| Error::other("the credentials' expiry is not a time"))?;
        Ok(Self::new(
            access_key_id,
            secret_access_key,
            Some(session_token),
            Some(expiry),
            "velocity",
        ))
    }
}

/// The parser's own message could quote a key.
fn no_credentials() -> Complaint {
    Complaint { code: "without credentials".to_owned(), message: String::new() }
}
