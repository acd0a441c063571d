#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Keeps a catalogue whose products and prices live in two systems, and publishes snapshots of it.
set -eu

shop=$(cd "$(dirname "$0")" && pwd)/shop.sh
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# The export runs inside the snapshot session, so its files hold exactly one version.
publish() {
  velocity gate snapshot push catalogue products=products.ndjson prices=prices.ndjson \
    -- "$shop" export >&2
}

velocity gate create catalogue --require-current --component products --component prices >&2

echo "A write changes both systems, and a live read sees both or neither:"
velocity gate write catalogue -- "$shop" add coffee 1250
velocity gate read catalogue -- "$shop" count
publish

echo "A write dies between the two, and readers are kept out:"
velocity gate write catalogue -- "$shop" add-and-crash tea || echo "  the write is uncertain"
velocity gate read catalogue -- "$shop" count || echo "  the read is refused"

echo "A recovery undoes it, and the write is tried again:"
velocity gate recover catalogue restore-previous -- "$shop" undo
velocity gate write catalogue -- "$shop" add tea 825
velocity gate read catalogue -- "$shop" count
publish

echo "Anybody can pull the snapshot, and blocks no one:"
velocity gate snapshot pull catalogue copy >&2
sed 's/^/  /' copy/products copy/prices
