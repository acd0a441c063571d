# SPDX-License-Identifier: BSD-3-Clause
"""WSGI middleware that limits each client's requests, across any number of processes."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from wsgiref.simple_server import make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from urllib3.exceptions import HTTPError
from velocity_client import ApiClient, ApiException, Configuration, CountingApi, Event

FEATURE = "client.requests"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RateLimiter:
    application: WSGIApplication
    counting: CountingApi
    limits: Mapping[str, int]
    """The most requests in each of the feature's windows."""
    namespace: str = "acme"
    deadline_ms: int = 250

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if seconds := self._seconds_to_wait(environ["REMOTE_ADDR"]):
            headers = [("Content-Type", "text/plain"), ("Retry-After", str(seconds))]
            start_response("429 Too Many Requests", headers)
            return [b"Too many requests\n"]
        return self.application(environ, start_response)

    def _seconds_to_wait(self, client: str) -> int:
        """Counts first and compares after, so concurrent requests never share the last place.

        Refused requests count too. Without a number the request is let in: here, being down is
        worse than being generous.
        """
        event = Event(subject=f"client:{client}", features=[FEATURE], windows=list(self.limits))
        # The server keeps the deadline. The timeout is for a server that cannot be reached.
        timeout = 2 * self.deadline_ms / 1000
        try:
            answer = self.counting.record(
                self.namespace, event, self.deadline_ms, _request_timeout=timeout
            )
        except (ApiException, HTTPError) as error:
            log.warning("not limiting: %s", error)
            return 0
        result = answer.features[FEATURE]
        if result.windows is None:
            log.warning("not limiting: %s", result.failure)
            return 0
        # A window fails alone only where its number is too large to give.
        waits = [
            round((window.end - window.start).total_seconds())
            for name, window in result.windows.items()
            if window.value is None or int(window.value) > self.limits[name]
        ]
        return max(waits, default=0)


def hello(_environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [b"Hello\n"]


def main() -> None:
    server = Configuration(host=os.environ["VELOCITY_URL"], access_token=os.environ["VELOCITY_KEY"])
    limited = RateLimiter(hello, CountingApi(ApiClient(server)), {"10s": 5, "1h": 1000})
    with make_server("127.0.0.1", 0, limited) as site:
        print(f"Try http://127.0.0.1:{site.server_port}/ six times", flush=True)
        site.serve_forever()


if __name__ == "__main__":
    main()
