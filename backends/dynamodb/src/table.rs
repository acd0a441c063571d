// SPDX-License-Identifier: BSD-3-Clause
//! The table, and DynamoDB's protocol.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use velocity_backend_aws::{
    Client, Complaint, Failure, Request, Response, Service, random, required_name,
};
use velocity_backend_sdk::{Error, Result, Settings};

use crate::item::Key;

static SERVICE: Service =
    Service { name: "DynamoDB", signing_name: "dynamodb", max_signed_bytes: usize::MAX, complaint };

pub(crate) const CONDITION_FAILED: &str = "ConditionalCheckFailed";

pub(crate) struct Table {
    pub(crate) client: Client,
    pub(crate) name: String,
    pub(crate) may_create: bool,
    /// Known once the table has been found fit. A restore makes a new table, with a new id.
    pub(crate) id: Option<String>,
}

/// A page of a query or a scan. It may be empty and still have a successor.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Page<T> {
    pub(crate) items: Vec<T>,
    pub(crate) last_evaluated_key: Option<Key>,
}

impl Table {
    pub(crate) fn open(settings: &mut Settings) -> Result<Self> {
        let client = Client::open(&SERVICE, settings)?;
        let name = required_name(settings, "table", "velocity")?;
        let may_create = settings.option("createTable")?.unwrap_or(false);
        Ok(Self { client, name, may_create, id: None })
    }

    /// The input of an operation or of a transaction's action, with the table's name added and
    /// without its fields that are null.
    pub(crate) fn naming(&self, mut input: Value) -> Value {
        input["TableName"] = self.name.as_str().into();
        input.as_object_mut().into_iter().for_each(|all| all.retain(|_, one| !one.is_null()));
        input
    }

    /// Runs one operation on the table.
    pub(crate) fn call(&mut self, operation: &str, input: Value) -> Result<Response, Failure> {
        self.client.send(request(operation, &self.naming(input)))
    }

    /// Runs a query or a scan, which shows every acknowledged write.
    pub(crate) fn page<T: DeserializeOwned>(
        &mut self,
        operation: &str,
        mut input: Value,
    ) -> Result<Page<T>> {
        input["ConsistentRead"] = true.into();
        parse(&self.call(operation, input)?)
    }
}

pub(crate) fn request(operation: &str, input: &Value) -> Request {
    Request::new("POST", "/")
        .header("content-type", "application/x-amz-json-1.0")
        .header("x-amz-target", format!("DynamoDB_20120810.{operation}"))
        .body(input.to_string())
}

/// The token makes DynamoDB carry the transaction out once, however often it is sent.
pub(crate) fn transaction(actions: Vec<Value>) -> Request {
    let token = format!("{:016x}{:016x}", random(), random());
    request("TransactWriteItems", &json!({"TransactItems": actions, "ClientRequestToken": token}))
}

pub(crate) fn parse<T: DeserializeOwned>(response: &Response) -> Result<T> {
    serde_json::from_slice(&response.body)
        .map_err(|error| Error::other(format!("the reply is not one of DynamoDB's: {error}")))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Refusal {
    #[serde(rename = "__type")]
    kind: String,
    message: Option<String>,
    #[serde(rename = "message")]
    other_message: Option<String>,
    cancellation_reasons: Vec<Reason>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Reason {
    code: String,
    message: Option<String>,
}

/// A cancelled transaction is judged by its reasons. A failed condition outweighs the others,
/// since sending the same again could not help.
fn complaint(_: &Request, response: &Response) -> Option<Complaint> {
    // Something between here and DynamoDB may answer 200 with an error, or with a page of its own.
    let refusal = parse::<Refusal>(response).ok();
    if response.status == 200 && refusal.as_ref().is_some_and(|refusal| refusal.kind.is_empty()) {
        return None;
    }
    let refusal = refusal.unwrap_or_default();
    let reasons = refusal.cancellation_reasons.into_iter().filter(|reason| reason.code != "None");
    let (code, message) = match reasons.max_by_key(|reason| reason.code == CONDITION_FAILED) {
        Some(Reason { code, message }) => (code, message),
        None => {
            let code = refusal.kind.rsplit('#').next().unwrap_or_default();
            (code.to_owned(), refusal.message.or(refusal.other_message))
        }
    };
    Some(Complaint { code, message: message.unwrap_or_default() })
}
