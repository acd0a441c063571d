# SPDX-License-Identifier: BSD-3-Clause
"""Starts the binary that `cargo test` built."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from socket import create_server
from subprocess import PIPE, STDOUT, Popen, check_output
from threading import Thread

import yaml
from velocity_client import ApiClient, Configuration, CountingApi

ROOT = Path(__file__).resolve().parents[4]
BINARY = ROOT / "target/debug/velocity"
# A developer's own variables could lead the manual's commands to a server that matters.
INHERITED = {name: value for name, value in os.environ.items() if not name.startswith("VELOCITY_")}
# The Rust tests have left compiled components in this cache.
ENVIRONMENT = INHERITED | {"XDG_CACHE_HOME": str(ROOT / "target/tmp")}
PATIENT_MS = 60_000


@dataclass(frozen=True)
class Server:
    url: str
    key: str

    @property
    def environment(self) -> dict[str, str]:
        return ENVIRONMENT | {"VELOCITY_URL": self.url, "VELOCITY_KEY": self.key}

    @property
    def client(self) -> ApiClient:
        return ApiClient(Configuration(host=self.url, access_token=self.key))

    @property
    def counting(self) -> CountingApi:
        return CountingApi(self.client)


@contextmanager
def started(arguments: list[str | Path], announcement: str) -> Iterator[tuple[str, ...]]:
    """Gives the pattern's groups, once the output matches it."""
    with Popen([BINARY, *arguments], stdout=PIPE, stderr=STDOUT, text=True, env=ENVIRONMENT) as run:
        try:
            assert run.stdout
            output = ""
            for line in run.stdout:
                output += line
                if found := re.search(announcement, output, re.DOTALL):
                    break
            else:
                raise AssertionError(f"the server stopped after {output!r}")
            # A full pipe would stop the server at its next log line.
            Thread(target=run.stdout.read).start()
            yield found.groups()
        finally:
            run.kill()


@contextmanager
def dev(*arguments: str | Path) -> Iterator[Server]:
    greeting = r"(http://[\d.:]+).*API key: (\S+)"
    with started(["dev", "--listen", "127.0.0.1:0", *arguments], greeting) as (url, key):
        yield Server(url, key)


@contextmanager
def serve(directory: Path, settings: Mapping[str, object]) -> Iterator[Server]:
    """Serves what `velocity init` writes, with these top-level settings replaced."""
    [key] = re.findall(r"API key: (\S+)", check_output([BINARY, "init", directory], text=True))
    file = directory / "velocity.yaml"
    defaults = yaml.safe_load(file.read_text())
    file.write_text(yaml.safe_dump({**defaults, "listen": "127.0.0.1:0", **settings}))
    announcement = r'"message":"listening","address":"([\d.:]+)"'
    with started(["serve", "--log-format", "json", "--config", file], announcement) as (address,):
        yield Server(f"http://{address}", key)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]
