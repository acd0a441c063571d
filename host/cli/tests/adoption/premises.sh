#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# What the manual's reference pages take for granted. test_manual_commands.py sources this file, and
# calls one function before a page's own commands. It sets HTTP_PORT and POSTGRES_PORT.

export VELOCITY_URL=http://127.0.0.1:$HTTP_PORT VELOCITY_NAMESPACE=acme

# A reader sees a refusal. A script needs it in the exit code.
curl() {
  if [[ $* == *--fail* ]]; then command curl "$@"; else command curl --fail-with-body "$@"; fi
}

await_server() {
  until curl --silent "$VELOCITY_URL/readyz" | grep -q '"READY"'; do
    kill -0 "$server"
    sleep 0.1
  done
}

dev_server() {
  velocity dev --listen "127.0.0.1:$HTTP_PORT" >dev.log &
  server=$!
  await_server
  until grep -q 'API key' dev.log; do sleep 0.1; done
  KEY=$(sed -n 's/^API key: //p' dev.log)
  export VELOCITY_KEY=$KEY
}

# Serves from the backend `hot`, which is the argument, beside an empty one named `warm`.
serve_on() {
  VELOCITY_KEY=$(openssl rand -hex 32)
  export VELOCITY_KEY
  cat >velocity.yaml <<EOF
listen: 127.0.0.1:$HTTP_PORT
defaultDeadline: 1m
secret: a-secret-of-at-least-thirty-two-characters
keys:
  - name: reader
    sha256: "$(printf %s "$VELOCITY_KEY" | sha256sum | cut -c1-64)"
    namespaces: [acme, beta]
    roles: [record, query, admin]
backends: {hot: $1, warm: {component: memory}}
control: hot
namespaces: {acme: {}, beta: {}}
EOF
  cat >beta.yaml <<EOF
features:
  - {name: card.count, subject: card, aggregation: count, windows: [1m, 1h], backend: hot}
  - {name: card.ips, subject: card, aggregation: distinct, dimension: ip, windows: [1h], backend: hot}
EOF
  velocity serve 2>serve.log &
  server=$!
  await_server
  for namespace in acme beta; do velocity features put beta.yaml --namespace $namespace; done
  velocity record card:7 ip=198.51.100.2
}

server_and_files() {
  serve_on '{component: memory}'
  VERSION=$(velocity features get --json | jq -r .version)
  export VERSION
  echo '{"subject": "card:8"}' >events.ndjson
  jq -n '{feature: "card.count", subject: "card:9", start: (now - 60 | todate), value: "3"}' >history.ndjson
  HOME=$PWD
  fpath[1]=$HOME/.zfunc
  mkdir -p "${fpath[1]}" ~/.local/share/bash-completion/completions ~/.config/fish/completions
}

gate_and_jobs() {
  dev_server
  for job in load-products-and-prices report export; do
    printf '#!/bin/sh\necho {} | tee products.ndjson prices.ndjson\n' >$job
    chmod +x $job
  done
}

used_database() {
  export DATABASE_URL=postgres://velocity@127.0.0.1:$POSTGRES_PORT/postgres
  initdb --pgdata pg --username velocity --auth trust --no-sync
  postgres -D pg -h 127.0.0.1 -p "$POSTGRES_PORT" -k '' &
  serve_on "{component: postgres, url: '$DATABASE_URL'}"
  kill "$server"
  wait "$server"
}
