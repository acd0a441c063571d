# Velocity's configuration. `velocity check` validates it.
# "${NAME}" in any value stands for an environment variable. Paths start from this file.

# To listen beyond loopback, set `tls`, or `behindTlsProxy: true` if a proxy in front does TLS.
listen: 127.0.0.1:8080
# tls: {certificateFile: server.pem, keyFile: server.key}
# metrics: {listen: 127.0.0.1:9090}

# Stores see only hashes made with this secret. All replicas need the same one, for good.
secret: {file: velocity.secret}

# To add a key, make one with `openssl rand -hex 32` and hash it with `printf %s KEY | sha256sum`.
# Changes to keys take effect without a restart.
keys:
  - name: first
    sha256: KEY_SHA256
    namespaces: [acme]
    roles: [record, query] # Also: admin, gate, gate-read. None implies another.

backends:
  # `memory` forgets its counts when the server stops. To keep them, use one of the lines below.
  main: {component: memory}
  # main: {component: redis, url: "redis://127.0.0.1:6379"}
  # main: {component: postgres, url: "postgres://app:${PGPASSWORD}@127.0.0.1:5432/velocity"}

# The backend that keeps feature history, the audit log and gate state.
control: main

# The Version Gate needs PostgreSQL as `control`. This names the backend that keeps its snapshots.
# snapshots: main

namespaces:
  acme:
    features: acme.yaml
    # idempotencyRetention: 10m
