# SPDX-License-Identifier: BSD-3-Clause
from collections.abc import Iterator

import pytest

from running import Server, dev


@pytest.fixture
def server() -> Iterator[Server]:
    with dev() as started:
        yield started


@pytest.fixture
def stopped_server() -> Server:
    with dev() as started:
        return started
