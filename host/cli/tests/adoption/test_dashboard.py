# SPDX-License-Identifier: BSD-3-Clause
"""The Grafana dashboard asks only for metrics and labels that a server has."""

import json
import re
from collections import defaultdict
from pathlib import Path
from urllib.request import urlopen

import promql_parser
import pytest
from velocity_client import ApiException, Event

from running import ROOT, Server, free_ports, serve


@pytest.fixture
def exposition(tmp_path: Path) -> str:
    """The metrics after a refusal and a backend's failure, which have no series until then."""
    metrics, no_redis = free_ports(2)
    settings = {
        "metrics": {"listen": f"127.0.0.1:{metrics}"},
        "backends": {"main": {"component": "redis", "url": f"redis://127.0.0.1:{no_redis}"}},
    }
    with serve(tmp_path, settings) as server:
        for caller in (server, Server(server.url, "a wrong key")):
            with pytest.raises(ApiException):
                caller.counting.record("acme", Event(subject="card:1"))
        return str(urlopen(f"http://127.0.0.1:{metrics}/metrics").read().decode())


def test_each_panel_has_its_metric_and_labels(exposition: str) -> None:
    labels = defaultdict[str, set[str]](set)
    for metric, pairs in re.findall(r"^(\w+)\{(.*)\} ", exposition, re.MULTILINE):
        labels[metric].update(re.findall(r'(\w+)="', pairs))

    dashboard = json.loads((ROOT / "examples/deploy/grafana-dashboard.json").read_text())
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    assert targets
    for target in targets:
        query = target["expr"].replace("$__rate_interval", "1m")
        promql_parser.parse(query)
        [metric] = re.findall(r"velocity_\w+", query)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        matched = re.findall(r'(\w+)[!=]=?~?"', query)
        assert metric in labels
        assert {*grouped, *matched} <= labels[metric], query
        assert set(re.findall(r"\w+", target["legendFormat"])) <= set(grouped)
