# Start:   docker compose up --build --scale worker=2
# The key: docker compose exec api cat /data/store/api-key   (unless you set CHOWLINE_API_KEY)
name: chowline

x-environment: &environment
  CHOWLINE_DATA_DIR: /data
  CHOWLINE_REDIS_URL: redis://redis:6379

x-chowline: &chowline
  build:
    context: .
    dockerfile: docker/Dockerfile
    args:
      REQUIREMENTS: ${CHOWLINE_REQUIREMENTS:-runtime} # `text` adds what a `text_model` needs
  init: true
  restart: unless-stopped
  volumes:
    - data:/data
  env_file:
    - &settings
      path: chowline.env # any other CHOWLINE_* and AWS_* settings
      required: false
  depends_on:
    redis:
      condition: service_healthy

services:
  # No port is published: only the other services can reach it.
  redis:
    image: valkey/valkey:8.1-alpine
    command: [valkey-server, --appendonly, "yes"]
    restart: unless-stopped
    volumes:
      - queue:/data
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

  api:
    <<: *chowline
    command: [chowline, api]
    environment:
      <<: *environment
      CHOWLINE_HOST: 0.0.0.0
      CHOWLINE_PORT: "8000"
    env_file:
      - *settings
      - docker/from-shell.env
    ports:
      - "${CHOWLINE_PUBLISH:-127.0.0.1}:${CHOWLINE_PORT:-8000}:8000"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get('http://127.0.0.1:8000/health/ready', trust_env=False).raise_for_status()
      interval: 10s
      start_period: 30s

  worker:
    <<: *chowline
    command: [chowline, worker]
    environment:
      <<: *environment
      CHOWLINE_HEARTBEAT_FILE: /tmp/chowline-heartbeat
    healthcheck:
      test: [CMD-SHELL, find /tmp/chowline-heartbeat -mmin -2 | grep -q .]
      interval: 10s
      start_period: 30s

volumes:
  data:
  queue:
