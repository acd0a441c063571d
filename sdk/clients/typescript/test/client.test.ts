// SPDX-License-Identifier: BSD-3-Clause
// The generated client, against a running `velocity dev`.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  AdminApi,
  type Answer,
  Configuration,
  CountingApi,
  GateApi,
  type Problem,
  ProblemFromJSON,
  ResponseError,
  type Session,
} from "velocity-client";

const BEYOND_A_DOUBLE = "9007199254740993";

const configuration = new Configuration({
  basePath: process.env.VELOCITY_URL,
  accessToken: process.env.VELOCITY_KEY,
});
const counting = new CountingApi(configuration);
const call = { namespace: "acme", xDeadlineMs: 60_000 };

function value(answer: Answer, feature: string, window: string): string | undefined {
  return answer.features[feature].windows?.[window].value;
}

async function problemOf(reply: Promise<unknown>): Promise<Problem> {
  const refusal: unknown = await reply.catch((error: unknown) => error);
  assert(refusal instanceof ResponseError);
  return ProblemFromJSON(await refusal.response.json());
}

test("records once and queries", async () => {
  const dimensions = { ip: "203.0.113.7" };
  const event = { subject: `card:${randomUUID()}`, value: BEYOND_A_DOUBLE, dimensions };
  const first = await counting.record({ ...call, event, idempotencyKey: "pay-1" });
  assert.equal(value(first, "card.spend", "1d"), BEYOND_A_DOUBLE);

  const retry = await counting.record({ ...call, event, idempotencyKey: "pay-1" });
  assert.equal(retry.features["card.count"].status, "DUPLICATE");
  assert.equal(value(await counting.query({ ...call, event }), "card.count", "1h"), "1");
});

test("a failed feature has no value", async () => {
  const event = { subject: `card:${randomUUID()}`, features: ["card.count", "card.absent"] };
  const answer = await counting.record({ ...call, event });
  assert.equal(answer.features["card.absent"].failure?.code, "UNKNOWN_FEATURE");
  assert.equal(answer.features["card.absent"].windows, undefined);
  assert.equal(value(answer, "card.count", "1h"), "1");
});

test("a refusal is a problem", async () => {
  const event = { subject: "card:1", windows: ["7m"] };
  const problem = await problemOf(counting.query({ ...call, event }));
  assert.equal(problem.code, "UNSUPPORTED_WINDOW");
});

test("imports lines", async () => {
  const event = { subject: `card:${randomUUID()}` };
  const body = new Blob([`${JSON.stringify(event)}\n`.repeat(2)]);
  await new AdminApi(configuration).importEvents({ namespace: "acme", body });
  assert.equal(value(await counting.query({ ...call, event }), "card.count", "1h"), "2");
});

test("writes under a lease and keeps a snapshot", async () => {
  const gate = new GateApi(configuration);
  const on = { ...call, resource: randomUUID() };
  const under = ({ sessionId, fencingToken = "" }: Session) => ({
    ...on,
    session: sessionId,
    xFencingToken: fencingToken,
  });
  await gate.createResource({ ...on, policy: { snapshots: true } });
  const begin = { owner: "etl", leaseSeconds: 600, baseVersion: null };
  const write = await gate.beginWrite({ ...on, begin });
  assert.equal((await problemOf(gate.beginWrite({ ...on, begin }))).code, "WRITE_ACTIVE");
  await gate.completeSession(under(write));

  const snapshot = await gate.beginSnapshot({ ...on, begin: { ...begin, baseVersion: "1" } });
  await gate.uploadComponent({ ...under(snapshot), component: "rows", body: new Blob(["tea"]) });
  await gate.completeSession(under(snapshot));
  const rows = await gate.downloadComponent({ ...on, version: "1", component: "rows" });
  assert.equal(await rows.text(), "tea");
});
