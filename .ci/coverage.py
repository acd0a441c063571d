# SPDX-License-Identifier: BSD-3-Clause
"""Holds groups of files in an llvm-cov JSON summary to their bars for line coverage."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES_NAMED = 8


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summary", type=Path)
    parser.add_argument("bars", nargs="+", metavar="REGEX=PERCENT", help="the first match counts")
    arguments = parser.parse_args()
    files = json.loads(arguments.summary.read_text())["data"][0]["files"]
    lines = {file["filename"].removeprefix(f"{ROOT}/"): file["summary"]["lines"] for file in files}

    status = 0
    for bar in arguments.bars:
        pattern, _, least = bar.rpartition("=")
        group = {name: lines.pop(name) for name in list(lines) if re.match(pattern, name)}
        missed = Counter({name: file["count"] - file["covered"] for name, file in group.items()})
        total = sum(file["count"] for file in group.values())
        percent = 100 * (total - missed.total()) / total if total else 0
        print(f"{pattern}: {percent:.1f}% of {total} lines; the bar is {least}%")
        for name, count in missed.most_common(FILES_NAMED):
            print(f"  {count} of {group[name]['count']} lines never ran in {name}")
        if percent < float(least):
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
