# SPDX-License-Identifier: BSD-3-Clause
"""Decides on card payments, read as JSON lines. Velocity only counts: every rule is here."""

import json
import os
import sys
from dataclasses import dataclass
from enum import IntEnum

from urllib3.exceptions import HTTPError
from velocity_client import Answer, ApiClient, ApiException, Configuration, CountingApi, Event


class Decision(IntEnum):
    ALLOW = 0
    REVIEW = 1
    DENY = 2


@dataclass(frozen=True)
class Rule:
    feature: str
    window: str
    most: int
    otherwise: Decision


@dataclass(frozen=True)
class Payment:
    id: str
    card: str
    ip: str
    cents: int


RULES = [
    Rule("card.count", "10m", 5, Decision.DENY),
    Rule("card.spend", "1d", 200_000, Decision.REVIEW),
    Rule("card.ips", "1h", 2, Decision.REVIEW),
    Rule("ip.cards", "1h", 3, Decision.DENY),
    Rule("card.declines", "1h", 2, Decision.DENY),
]
# An outage must neither wave fraud through nor turn every customer away.
WITHOUT_A_NUMBER = Decision.REVIEW


def judge(rule: Rule, answer: Answer) -> tuple[Decision, str]:
    feature = answer.features.get(rule.feature)
    window = (feature.windows or {}).get(rule.window) if feature else None
    # Past its cap, a distinct count gives a lower bound, which is enough to break a limit.
    bound = window.failure.at_least if window and window.failure else None
    value = window.value if window else None
    if (least := value or bound) and int(least) > rule.most:
        return rule.otherwise, f"{rule.feature} is {least} in {rule.window}, over {rule.most}"
    if value is None:
        return WITHOUT_A_NUMBER, f"{rule.feature} has no value"
    return Decision.ALLOW, "within all limits"


@dataclass(frozen=True)
class FraudCheck:
    counting: CountingApi
    namespace: str = "acme"
    deadline_ms: int = 1000

    def decide(self, payment: Payment) -> tuple[Decision, str]:
        event = Event(
            subject=f"card:{payment.card}",
            dimensions={"card": payment.card, "ip": payment.ip},
            value=str(payment.cents),
        )
        try:
            answer = self._record(event, payment.id)
        except (ApiException, HTTPError) as error:
            return WITHOUT_A_NUMBER, f"no velocities: {type(error).__name__}"
        return max((judge(rule, answer) for rule in RULES), key=lambda verdict: verdict[0])

    def report_decline(self, payment: Payment) -> None:
        """Tells what the issuer said. `only` keeps the payment from counting a second time."""
        event = Event(
            subject=f"card:{payment.card}",
            dimensions={"outcome": "declined"},
            only=["card.declines"],
        )
        self._record(event, f"{payment.id}/declined")

    def _record(self, event: Event, idempotency_key: str) -> Answer:
        # The server keeps the deadline. The timeout is for a server that cannot be reached.
        timeout = self.deadline_ms / 1000 + 1
        return self.counting.record(
            self.namespace, event, self.deadline_ms, idempotency_key, _request_timeout=timeout
        )


def main() -> None:
    server = Configuration(host=os.environ["VELOCITY_URL"], access_token=os.environ["VELOCITY_KEY"])
    check = FraudCheck(CountingApi(ApiClient(server)))
    for line in filter(str.strip, sys.stdin):
        payment = Payment(**json.loads(line))
        decision, reason = check.decide(payment)
        print(payment.id, decision.name, reason)


if __name__ == "__main__":
    main()
