# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
# docker compose run --rm api keys create me --scope admin
# docker compose up --detach

x-seatcast: &seatcast
  build: .
  init: true
  restart: unless-stopped
  # Longer than SEATCAST_DRAIN_SECONDS, so that running jobs can end.
  stop_grace_period: 60s
  # Every setting in it reaches the containers.
  env_file:
    - path: .env
      required: false
  environment:
    SEATCAST_DATABASE_URL: ${SEATCAST_DATABASE_URL:-postgresql://seatcast@postgres/seatcast}
    # Apart from the URL, so that the password needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    SEATCAST_CORS_ORIGINS: ${SEATCAST_CORS_ORIGINS:-}
  volumes:
    - kernels:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    # Enough for the API, eight workers and a backup, each with all of its pools full.
    command: [postgres, -c, max_connections=400]
    restart: unless-stopped
    environment:
      POSTGRES_USER: seatcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, seatcast]
      interval: 2s
      retries: 30

  api:
    <<: *seatcast
    command: [serve, --host, 0.0.0.0, --port, "${SEATCAST_PORT:-8000}", --no-worker]
    ports:
      - ${SEATCAST_BIND:-127.0.0.1}:${SEATCAST_PORT:-8000}:${SEATCAST_PORT:-8000}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:${SEATCAST_PORT:-8000}/ready')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *seatcast
    command: [worker]

volumes:
  postgres:
  kernels:
