// SPDX-License-Identifier: BSD-3-Clause
//! Turns a request into a call of the gate, and its answer into a reply.

use http::{HeaderName, HeaderValue, StatusCode};
use hyper::body::Incoming;
use serde_json::Value;
use velocity_gate::{Action, Answer, Error, Gate, Kind, Refusal, Selector, SessionId, Token};

use super::{Gates, Operation, transfers, views};
use crate::handlers::Call;
use crate::problem::Problem;
use crate::reply::{Json, Response};
use crate::request::{self, Header, IDEMPOTENCY_KEY, gate as parse};

const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");
/// Ample for the largest policy.
const MAX_BODY_BYTES: usize = 64 << 10;

static FENCING_TOKEN: Header = Header::new("x-fencing-token", "X-Fencing-Token");

/// A request to one namespace's gate.
pub(super) struct Asked<'a> {
    pub(super) http: &'a Call<'a>,
    pub(super) gate: &'a Gate,
    pub(super) call: velocity_gate::Call<'a>,
    /// What follows `sessions/` or `snapshots/` in the path.
    pub(super) item: &'a str,
    pub(super) component: &'a str,
}

impl Gates {
    pub(crate) async fn respond(
        &self,
        http: &Call<'_>,
        operation: Operation,
        body: Incoming,
    ) -> Result<Response, Problem> {
        let absent = || Error::NotOffered("the gate needs a `control` backend".to_owned());
        let offered = self.by_namespace.get(http.namespace.name()).ok_or_else(absent)?;
        // Every route begins with `/v1/{namespace}/gate/resources`.
        let mut segments = http.head.uri.path().split('/').skip(5);
        let [resource, _, item, _, component] =
            [(); 5].map(|()| segments.next().unwrap_or_default());
        let call = velocity_gate::Call {
            resource,
            idempotency_key: request::header(&http.head.headers, &IDEMPOTENCY_KEY)?,
            deadline: http.deadline.or(offered.default_deadline),
        };
        Asked { http, gate: &offered.gate, call, item, component }.answer(operation, body).await
    }
}

impl Asked<'_> {
    async fn answer(&self, operation: Operation, body: Incoming) -> Result<Response, Problem> {
        let Self { gate, call, .. } = *self;
        let view = match operation {
            Operation::Upload => return transfers::upload(self, body).await,
            Operation::Download => return transfers::download(self).await,
            Operation::Create => return self.create(&self.text(body).await?).await,
            Operation::Begin(kind) => return self.begin(kind, &self.text(body).await?).await,
            Operation::Renew => return self.act(body, parse::renewal).await,
            Operation::Resolve => return self.act(body, parse::resolution).await,
            Operation::Complete => return self.end(body, Action::Complete).await,
            Operation::Abort => return self.end(body, Action::Abort).await,
            Operation::Uncertain => return self.end(body, Action::Uncertain).await,
            Operation::List => {
                let after = request::parameter(&self.http.head.uri, "after");
                views::listing(&gate.list(after.as_deref(), call.deadline).await?)
            }
            Operation::Status => views::resource(call.resource, &gate.resource(call).await?),
            Operation::Session => views::session(&gate.session(call, self.session()?).await?),
            Operation::Snapshot => views::snapshot(&gate.snapshot(call, self.selector()?).await?),
        };
        Ok(Json::of(&view).into_response())
    }

    async fn create(&self, body: &str) -> Result<Response, Problem> {
        reply(self.gate.create(self.call, parse::policy(body)?).await?, |creation| {
            let status = if creation.is_new { StatusCode::CREATED } else { StatusCode::OK };
            (status, views::resource(self.call.resource, &creation.resource))
        })
    }

    async fn begin(&self, kind: Kind, body: &str) -> Result<Response, Problem> {
        let answer = self.gate.begin(self.call, parse::begin(kind, body)?).await?;
        reply(answer, |session| (StatusCode::CREATED, views::grant(&session)))
    }

    async fn end(&self, body: Incoming, ending: Action) -> Result<Response, Problem> {
        self.act(body, |text| parse::nothing(text).map(|()| ending)).await
    }

    async fn act(
        &self,
        body: Incoming,
        action: impl FnOnce(&str) -> Result<Action, Problem>,
    ) -> Result<Response, Problem> {
        let (token, action) = (self.token()?, action(&self.text(body).await?)?);
        let answer = self.gate.act(self.call, self.session()?, token, action).await?;
        reply(answer, |session| (StatusCode::OK, views::session(&session)))
    }

    /// No body says the same as an empty object.
    async fn text(&self, body: Incoming) -> Result<String, Problem> {
        let mut share = self.http.tenant.room.share();
        let bytes =
            request::read_body(&mut share, body, MAX_BODY_BYTES, self.call.deadline).await?;
        let text = request::text_of(&bytes);
        Ok(if text.trim_ascii().is_empty() { "{}".to_owned() } else { text.into_owned() })
    }

    pub(super) fn session(&self) -> Result<SessionId, Problem> {
        self.item.parse().map_err(|_| Refusal::SessionNotFound.into())
    }

    pub(super) fn token(&self) -> Result<Token, Problem> {
        let text = request::header(&self.http.head.headers, &FENCING_TOKEN)?;
        let text = text.ok_or_else(|| Problem::invalid(FENCING_TOKEN.label, "is required"))?;
        parse::number(FENCING_TOKEN.label, text)
    }

    fn selector(&self) -> Result<Selector, Problem> {
        let during_write = request::parameter(&self.http.head.uri, "duringWrite");
        let reject_during_write = match during_write.as_deref() {
            None | Some("allow") => false,
            Some("reject") => true,
            Some(_) => return Err(Problem::invalid("duringWrite", "must be allow or reject")),
        };
        match self.item {
            "current" => Ok(Selector::Current { reject_during_write }),
            "latest" => Ok(Selector::Latest { reject_during_write }),
            number => number.parse().map(Selector::Version).map_err(|_| {
                Problem::invalid("version", "must be a version's number, current or latest")
            }),
        }
    }
}

/// Marks a replay, be it of a success or of a refusal.
pub(super) fn reply<T>(
    answer: Answer<T>,
    view: impl FnOnce(T) -> (StatusCode, Value),
) -> Result<Response, Problem> {
    let mark = answer.is_replay.then_some((REPLAYED, HeaderValue::from_static("true")));
    let refused = |refusal| Problem::from(refusal).with_header(mark.clone());
    let (status, view) = view(answer.reply.map_err(refused)?);
    let mut response = Json::of(&view).into_response();
    *response.status_mut() = status;
    response.headers_mut().extend(mark);
    Ok(response)
}
