# SPDX-License-Identifier: BSD-3-Clause
"""Requests made up from the OpenAPI document get no 5xx, and no reply that it does not describe."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from velocity_client import GateApi, Policy

from running import PATIENT_MS, ROOT, Server


def adapted(document: dict[str, Any]) -> dict[str, Any]:
    """Fixes the parameters whose random values would only ever earn a 403, a 404 or a 504."""
    # Schemathesis cannot write NDJSON, and these routes go by the content alone.
    lines = document["components"]["requestBodies"]["Lines"]["content"]
    lines["application/octet-stream"] = lines.pop("application/x-ndjson")
    paths = {}
    for path, item in document["paths"].items():
        names = ["Namespace", "Deadline"] + ["Resource"] * ("{resource}/" in path)
        fixed = [{"$ref": f"#/components/parameters/{name}"} for name in names]
        for operation in item.values():
            parameters = operation.get("parameters", [])
            operation["parameters"] = [each for each in parameters if each not in fixed]
        paths[path.replace("{namespace}", "acme").replace("{resource}/", "known/")] = item
    return document | {"paths": paths}


def test_schemathesis_finds_nothing(server: Server, tmp_path: Path) -> None:
    GateApi(server.client).create_resource("acme", "known", Policy(snapshots=True))
    document = adapted(yaml.safe_load((ROOT / "host/server/openapi.yaml").read_text()))
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    command: list[str | Path] = [
        Path(sys.executable).with_name("schemathesis"),
        *("--config-file", Path(__file__).with_name("schemathesis.toml")),
        *("run", "openapi.json", "--url", server.url),
        *("--header", f"X-API-Key: {server.key}", "--header", f"X-Deadline-Ms: {PATIENT_MS}"),
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
