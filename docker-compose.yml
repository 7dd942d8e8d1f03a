x-settings: &settings
  DATABASE_URL: postgres://baton:${POSTGRES_PASSWORD:?set it in .env}@postgres/baton
  REDIS_URL: redis://redis
  HOST: 0.0.0.0
  PORT: 4100
  BATON_SECRET_KEY: ${BATON_SECRET_KEY:?set it in .env}

x-baton: &baton
  build: .
  env_file: .env
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  api:
    <<: *baton
    environment:
      <<: *settings
      BATON_ROLE: api
      BATON_ADMIN_KEY: ${BATON_ADMIN_KEY:?set it in .env}
      PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:4100}
      GRPC_PUBLIC_URL: ${GRPC_PUBLIC_URL:-127.0.0.1:4101}
    ports: ['127.0.0.1:4100:4100', '127.0.0.1:4101:4101']

  # To run several workers: docker compose up --scale worker=3
  worker:
    <<: *baton
    environment:
      <<: *settings
      BATON_ROLE: worker

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: baton
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=baton]
      interval: 2s
      retries: 30

  # Redis needs no volume: tasks are stored in PostgreSQL, and Baton recreates lost jobs.
  redis:
    image: redis:8
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
