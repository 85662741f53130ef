# Holdback on PostgreSQL and Redis. First put HOLDBACK_SECRET_KEY, a POSTGRES_PASSWORD of letters
# and digits, and any other settings in .env. The first login is in `docker compose logs holdback`.
services:
  holdback:
    build: .
    init: true
    env_file: .env
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    environment:
      DATABASE_URL: postgres://holdback:${POSTGRES_PASSWORD:?}@postgres/holdback
      REDIS_URL: redis://redis/0
      HOLDBACK_SECRET_KEY: ${HOLDBACK_SECRET_KEY:?}
    # The spool, which holds records until they reach the database.
    volumes: ["holdback:/data"]
    stop_grace_period: 40s
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: holdback
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "holdback"]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
volumes:
  holdback:
  postgres:
