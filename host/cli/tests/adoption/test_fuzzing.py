"""Requests made up from the OpenAPI document get no 5xx, and no reply that it does not describe."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from running import PATIENT_MS, Server

# Another namespace would only ever earn a 403, and a short deadline a rightful 504.
FIXED = [{"$ref": f"#/components/parameters/{name}"} for name in ("Namespace", "Deadline")]


def adapted(document: dict[str, Any]) -> dict[str, Any]:
    # Schemathesis cannot write NDJSON, and these routes go by the content alone.
    lines = document["components"]["requestBodies"]["Lines"]["content"]
    lines["application/octet-stream"] = lines.pop("application/x-ndjson")
    paths = {path.replace("{namespace}", "acme"): item for path, item in document["paths"].items()}
    for operation in (operation for item in paths.values() for operation in item.values()):
        parameters = operation.get("parameters", [])
        operation["parameters"] = [each for each in parameters if each not in FIXED]
    return document | {"paths": paths}


def test_schemathesis_finds_nothing(server: Server, tmp_path: Path) -> None:
    document = adapted(json.load(urlopen(f"{server.url}/openapi.json")))
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    command: list[str | Path] = [
        Path(sys.executable).with_name("schemathesis"),
        *("--config-file", Path(__file__).with_name("schemathesis.toml")),
        *("run", "openapi.json", "--url", server.url),
        *("--header", f"X-API-Key: {server.key}", "--header", f"X-Deadline-Ms: {PATIENT_MS}"),
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
