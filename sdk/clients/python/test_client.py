# SPDX-License-Identifier: BSD-3-Clause
"""The generated client, against a running `velocity dev`."""

import os
from uuid import uuid4

import pytest
from velocity_client import (
    AdminApi,
    Answer,
    ApiClient,
    ApiException,
    Begin,
    Configuration,
    CountingApi,
    Event,
    GateApi,
    Policy,
    Problem,
)

DEADLINE_MS = 60_000
BEYOND_A_DOUBLE = "9007199254740993"

client = ApiClient(
    Configuration(host=os.environ["VELOCITY_URL"], access_token=os.environ["VELOCITY_KEY"])
)
counting = CountingApi(client)


def value(answer: Answer, feature: str, window: str) -> str | None:
    windows = answer.features[feature].windows
    assert windows is not None
    return windows[window].value


def code_of(refusal: ApiException) -> str:
    assert isinstance(refusal.data, Problem)
    return refusal.data.code


def test_records_once_and_queries() -> None:
    event = Event(
        subject=f"card:{uuid4()}", value=BEYOND_A_DOUBLE, dimensions={"ip": "203.0.113.7"}
    )
    first = counting.record("acme", event, DEADLINE_MS, idempotency_key="pay-1")
    assert value(first, "card.spend", "1d") == BEYOND_A_DOUBLE

    retry = counting.record("acme", event, DEADLINE_MS, idempotency_key="pay-1")
    assert retry.features["card.count"].status == "DUPLICATE"
    assert value(counting.query("acme", event, DEADLINE_MS), "card.count", "1h") == "1"


def test_a_failed_feature_has_no_value() -> None:
    event = Event(subject=f"card:{uuid4()}", features=["card.count", "card.absent"])
    answer = counting.record("acme", event, DEADLINE_MS)
    absent = answer.features["card.absent"]
    assert absent.failure is not None
    assert (absent.failure.code, absent.windows) == ("UNKNOWN_FEATURE", None)
    assert value(answer, "card.count", "1h") == "1"


def test_a_refusal_is_a_problem() -> None:
    with pytest.raises(ApiException) as refusal:
        counting.query("acme", Event(subject="card:1", windows=["7m"]), DEADLINE_MS)
    assert code_of(refusal.value) == "UNSUPPORTED_WINDOW"


def test_imports_lines() -> None:
    event = Event(subject=f"card:{uuid4()}")
    AdminApi(client).import_events("acme", body=f"{event.to_json()}\n".encode() * 2)
    assert value(counting.query("acme", event, DEADLINE_MS), "card.count", "1h") == "2"


def test_writes_under_a_lease_and_keeps_a_snapshot() -> None:
    gate, resource = GateApi(client), ("acme", str(uuid4()))
    gate.create_resource(*resource, Policy(snapshots=True))
    begin = Begin(owner="etl", leaseSeconds=600, baseVersion=None)
    write = gate.begin_write(*resource, begin)
    with pytest.raises(ApiException) as refusal:
        gate.begin_write(*resource, begin)
    assert code_of(refusal.value) == "WRITE_ACTIVE"
    assert write.fencing_token
    gate.complete_session(*resource, write.session_id, write.fencing_token)

    snapshot = gate.begin_snapshot(*resource, Begin(owner="etl", leaseSeconds=600))
    assert snapshot.fencing_token
    session, token, json = snapshot.session_id, snapshot.fencing_token, "application/json"
    rows = gate.upload_component(*resource, session, "rows", token, b"tea")
    index = gate.upload_component(*resource, session, "index", token, b"[]", _content_type=json)
    assert (rows.content_type, index.content_type) == ("application/octet-stream", json)
    gate.complete_session(*resource, session, token)
    assert gate.download_component(*resource, "rows", "1") == b"tea"
