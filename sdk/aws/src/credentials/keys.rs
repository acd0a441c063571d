// SPDX-License-Identifier: BSD-3-Clause
//! Keys that the operator hands over: in the configuration, or in files that are read again.

use aws_credential_types::Credentials;
use configparser::ini::Ini;
use velocity_backend_sdk::{Error, Result, Settings, secret};

use super::{Source, required_secret, tidy};
use crate::time::Deadline;

const PARTS: [&str; 3] = ["accessKeyId", "secretAccessKey", "sessionToken"];
const FILE_SECRET: &str = "credentials";

/// Each of the [`PARTS`] is an option, or else a secret of that name.
pub(super) struct Keys([Option<String>; 3]);

impl Keys {
    pub(super) fn open(settings: &mut Settings) -> Result<Option<Self>> {
        let [id, key, token] = PARTS.map(|name| settings.option(name));
        let keys = Self([id?, key?, token?]);
        let is_configured = keys.parts().iter().any(Option::is_some);
        is_configured.then(|| keys.read().map(|_| keys)).transpose()
    }

    fn parts(&self) -> [Option<String>; 3] {
        std::array::from_fn(|index| self.0[index].clone().or_else(|| secret(PARTS[index])))
    }

    fn read(&self) -> Result<Credentials> {
        from_parts(self.parts())
            .ok_or_else(|| Error::misconfigured("give both `accessKeyId` and `secretAccessKey`"))
    }
}

impl Source for Keys {
    fn fetch(&self, _: Deadline) -> Result<Credentials> {
        self.read()
    }
}

/// One profile of a file in the format of `~/.aws/credentials`.
pub(super) struct KeyFile {
    profile: String,
}

impl KeyFile {
    pub(super) fn open(settings: &mut Settings) -> Result<Option<Self>> {
        let profile: Option<String> = settings.option("profile")?;
        let is_configured = profile.is_some() || secret(FILE_SECRET).is_some();
        let file = Self { profile: profile.unwrap_or_else(|| "default".to_owned()) };
        is_configured.then(|| file.read().map(|_| file)).transpose()
    }

    fn read(&self) -> Result<Credentials> {
        let (profile, mut file) = (&self.profile, Ini::new_cs());
        // The parser's own message could quote a key.
        let parts = file.read(required_secret(FILE_SECRET)?).ok().map(|_| {
            ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"]
                .map(|name| file.get(profile, name))
        });
        parts.and_then(from_parts).ok_or_else(|| {
            Error::misconfigured(format!(
                "the secret `{FILE_SECRET}` needs a section [{profile}] with aws_access_key_id \
                 and aws_secret_access_key"
            ))
        })
    }
}

impl Source for KeyFile {
    fn fetch(&self, _: Deadline) -> Result<Credentials> {
        self.read()
    }
}

/// An empty part is an absent one, as an unset `${AWS_SESSION_TOKEN:-}` makes it.
fn from_parts(parts: [Option<String>; 3]) -> Option<Credentials> {
    let [id, key, token] =
        parts.map(|part| Some(tidy(&part?).to_owned()).filter(|part| !part.is_empty()));
    Some(Credentials::new(id?, key?, token, None, "velocity"))
}
