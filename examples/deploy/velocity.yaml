# The configuration that the Compose, Kubernetes and ECS definitions share.
listen: 0.0.0.0:8080
# The Ingress or the load balancer does TLS. Compose publishes on loopback only.
behindTlsProxy: true
metrics: {listen: "0.0.0.0:9090"}
# Time for the load balancer to stop sending requests to a replica that is ending.
http: {drainDelay: 10s}

secret: "${VELOCITY_SECRET}"
keys:
  - {name: application, sha256: "${APPLICATION_KEY_SHA256}", namespaces: [acme], roles: [record, query]}
  - {name: operator, sha256: "${OPERATOR_KEY_SHA256}", namespaces: [acme], roles: [query, admin]}

backends:
  hot: {component: redis, url: "${REDIS_URL}"}
  warm: {component: postgres, url: "${POSTGRES_URL}"}
control: warm

namespaces:
  acme: {features: features.yaml}
