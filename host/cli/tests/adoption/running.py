"""Starts the binary that `cargo test` built."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from velocity_client import ApiClient, Configuration, CountingApi

ROOT = Path(__file__).resolve().parents[4]
BINARY = ROOT / "target/debug/velocity"
# The Rust tests have left compiled components in this cache.
ENVIRONMENT = os.environ | {"XDG_CACHE_HOME": str(ROOT / "target/tmp")}
PATIENT_MS = 60_000


@dataclass(frozen=True)
class Server:
    url: str
    key: str

    @property
    def environment(self) -> dict[str, str]:
        return ENVIRONMENT | {"VELOCITY_URL": self.url, "VELOCITY_KEY": self.key}

    @property
    def counting(self) -> CountingApi:
        return CountingApi(ApiClient(Configuration(host=self.url, access_token=self.key)))


@contextmanager
def dev(*arguments: str | Path) -> Iterator[Server]:
    command = [BINARY, "dev", "--listen", "127.0.0.1:0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            assert process.stdout
            greeting = ""
            for line in process.stdout:
                greeting += line
                if found := re.search(r"(http://[\d.:]+).*API key: (\S+)", greeting, re.DOTALL):
                    break
            else:
                raise AssertionError(f"the server stopped after {greeting!r}")
            yield Server(*found.groups())
        finally:
            process.kill()
