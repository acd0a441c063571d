# SPDX-License-Identifier: BSD-3-Clause
"""examples/rate-limiter."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

from rate_limiter import RateLimiter, hello
from running import PATIENT_MS, ROOT, Server, dev


def request(server: Server, client: str) -> tuple[str, str | None]:
    """Each request has a limiter of its own, as if it had reached another process."""
    limiter = RateLimiter(hello, server.counting, {"1h": 10}, deadline_ms=PATIENT_MS)
    start_response = Mock()
    limiter({"REMOTE_ADDR": client}, start_response)
    status, headers = start_response.call_args.args
    return status, dict(headers).get("Retry-After")


def test_exactly_the_limit_gets_through_at_once() -> None:
    features = ROOT / "examples/rate-limiter/features.yaml"
    with dev("--features", features) as server, ThreadPoolExecutor(8) as pool:
        replies = Counter(pool.map(lambda _: request(server, "203.0.113.7"), range(25)))
        assert replies == {("200 OK", None): 10, ("429 Too Many Requests", "3600"): 15}
        assert request(server, "2001:db8::1") == ("200 OK", None)


def test_an_outage_lets_requests_in(stopped_server: Server) -> None:
    assert request(stopped_server, "203.0.113.7") == ("200 OK", None)
