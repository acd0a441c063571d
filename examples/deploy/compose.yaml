# Two replicas on Redis and PostgreSQL, on one machine. docs/deployment.md gives the variables.
name: velocity

x-replica: &replica
  build: {context: ../.., dockerfile: examples/deploy/Dockerfile}
  environment:
    VELOCITY_SECRET: ${VELOCITY_SECRET:?}
    APPLICATION_KEY_SHA256: ${APPLICATION_KEY_SHA256:?}
    OPERATOR_KEY_SHA256: ${OPERATOR_KEY_SHA256:?}
    REDIS_URL: redis://redis:6379
    POSTGRES_URL: postgres://velocity:${POSTGRES_PASSWORD:?}@postgres:5432/velocity?sslmode=disable
  depends_on: [redis, postgres]
  stop_grace_period: 90s
  restart: unless-stopped

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:8080:8080"]
  second:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]

  redis:
    image: redis:7.2
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    restart: unless-stopped
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: velocity
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  redis: {}
  postgres: {}
