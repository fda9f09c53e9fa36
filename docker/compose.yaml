# Tributary with its own PostgreSQL and Redis. Make the secrets once, then start:
#
#   cd docker
#   (umask 077; for name in POSTGRES_PASSWORD REDIS_PASSWORD TRIBUTARY_SERVICE_KEY; do
#     echo "$name=$(openssl rand -hex 24)"
#   done >.env)
#   docker compose up --build --wait
#
# The passwords go into URLs, so keep them to letters and digits. Any other
# TRIBUTARY_ setting goes in .env too.
name: tributary

services:
  tributary:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    env_file:
      - path: .env
        required: false
    environment:
      DATABASE_URL: postgres://tributary:${POSTGRES_PASSWORD:?see the top of compose.yaml}@postgres/tributary?sslmode=disable
      REDIS_URL: redis://default:${REDIS_PASSWORD:?see the top of compose.yaml}@redis:6379
      TRIBUTARY_SERVICE_KEY: ${TRIBUTARY_SERVICE_KEY:?see the top of compose.yaml}
    ports:
      # Loopback, for a proxy on this host that adds TLS. PUBLISH_ADDR changes it.
      - ${PUBLISH_ADDR:-127.0.0.1:8080}:8080
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: tributary
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of compose.yaml}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, as the image's first-run server listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tributary]
      interval: 5s
      timeout: 3s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    # Every key can be rebuilt from PostgreSQL, so any may be evicted.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?see the top of compose.yaml}
      - --maxmemory
      - ${REDIS_MAXMEMORY:-512mb}
      - --maxmemory-policy
      - allkeys-lru
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see the top of compose.yaml}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 3s
      start_period: 30s
    restart: unless-stopped

volumes:
  postgres:
  redis: # Only keeps inboxes warm over a restart; it needs no backup.
