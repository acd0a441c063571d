#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Stands in for two systems that share no transaction: the files products.db and prices.db.
# Each row carries the version that wrote it, which is what lets a recovery undo a write.
set -eu

add_product() {
  printf '{"product":"%s","version":"%s"}\n' "$1" "$VELOCITY_VERSION" >> products.db
}

add_price() {
  printf '{"product":"%s","cents":"%s","version":"%s"}\n' "$1" "$2" "$VELOCITY_VERSION" >> prices.db
}

case $1 in
  add)
    add_product "$2"
    add_price "$2" "$3"
    ;;
  add-and-crash)
    add_product "$2"
    exit 1
    ;;
  undo)
    for system in products.db prices.db; do
      sed "/\"version\":\"$VELOCITY_VERSION\"/d" "$system" > repaired
      mv repaired "$system"
    done
    ;;
  count)
    echo "  version $VELOCITY_VERSION: products $(grep -c . products.db), prices $(grep -c . prices.db)"
    ;;
  export)
    cp products.db products.ndjson
    cp prices.db prices.ndjson
    ;;
  *)
    echo "usage: $0 add NAME CENTS | add-and-crash NAME | undo | count | export" >&2
    exit 2
    ;;
esac
