# SPDX-License-Identifier: BSD-3-Clause
"""examples/fraud-check. The guide in docs/clients.md runs it as a program."""

from collections.abc import Iterator

import pytest
from velocity_client import Answer

from fraud_check import RULES, Decision, FraudCheck, Payment, judge
from running import PATIENT_MS, ROOT, Server, dev

EXAMPLE = ROOT / "examples/fraud-check"
PAYMENT = Payment("pay-1", "tok_a", "203.0.113.7", 100)


@pytest.fixture
def prepared() -> Iterator[Server]:
    with dev("--features", EXAMPLE / "features.yaml") as started:
        yield started


def check_on(server: Server) -> FraudCheck:
    return FraudCheck(server.counting, deadline_ms=PATIENT_MS)


def test_retries_are_no_fraud(prepared: Server) -> None:
    assert {check_on(prepared).decide(PAYMENT)[0] for _ in range(10)} == {Decision.ALLOW}


def test_declines_count_without_counting_their_payments_again(prepared: Server) -> None:
    check = check_on(prepared)
    payments = [Payment(f"pay-{number}", "tok_a", "203.0.113.7", 100) for number in range(4)]
    for payment in payments[:3]:
        assert check.decide(payment)[0] == Decision.ALLOW
        check.report_decline(payment)
    assert check.decide(payments[3]) == (Decision.DENY, "card.declines is 3 in 1h, over 2")


def test_a_missing_feature_or_server_is_no_zero(server: Server, stopped_server: Server) -> None:
    assert check_on(server).decide(PAYMENT) == (Decision.REVIEW, "card.count has no value")
    assert check_on(stopped_server).decide(PAYMENT)[0] == Decision.REVIEW


def test_a_count_past_its_cap_breaks_the_limit() -> None:
    failure = {"code": "CARDINALITY_CAP_EXCEEDED", "detail": "", "atLeast": "10001"}
    times = {"start": "2027-01-01T00:00:00Z", "end": "2027-01-01T01:00:00Z"}
    window = {"failure": failure, "exact": True, "partial": False, **times}
    answer = Answer.from_dict(
        {"version": "", "features": {"ip.cards": {"windows": {"1h": window}}}}
    )
    assert answer
    rule = next(rule for rule in RULES if rule.feature == "ip.cards")
    assert judge(rule, answer)[0] == Decision.DENY
