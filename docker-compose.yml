# Settings come from a file named .env beside this one. docs/production.md lists them.
name: footwork

x-footwork: &footwork
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &environment
    DATABASE_URL: postgres://footwork:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@db/footwork
    REDIS_URL: redis://redis:6379/0
    SECRET_KEY: ${SECRET_KEY:?make one with openssl rand -hex 32}
    FOOTWORK_URL: ${FOOTWORK_URL:?the address of your TLS proxy, such as https://footwork.example.com}
    FOOTWORK_PROXIES: ${FOOTWORK_PROXIES:-}
    EMAIL_URL: ${EMAIL_URL:-}
    EMAIL_FROM: ${EMAIL_FROM:-}
    OIDC_ISSUER: ${OIDC_ISSUER:-}
    OIDC_CLIENT_ID: ${OIDC_CLIENT_ID:-}
    OIDC_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:-}
    OIDC_TRUST_EMAIL: ${OIDC_TRUST_EMAIL:-false}
  depends_on:
    web: {condition: service_healthy} # which has migrated the database by then

x-slowly: &slowly {interval: 60s, timeout: 20s, start_period: 60s}

services:
  web:
    <<: *footwork
    command: [footwork, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${FOOTWORK_PORT:-8000}:8000"]
    depends_on:
      db: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 10m

  worker:
    <<: *footwork
    command: [celery, -A, warehouse.config.celery, worker, --queues, footwork, --concurrency, "2", --hostname, worker@%h]
    healthcheck:
      <<: *slowly
      test: [CMD-SHELL, "celery -A warehouse.config.celery inspect ping --timeout 10 --destination worker@$$(hostname)"]

  trainer:
    <<: *footwork
    command: [celery, -A, warehouse.config.celery, worker, --queues, footwork-training, --concurrency, "1", --hostname, trainer@%h]
    healthcheck:
      <<: *slowly
      test: [CMD-SHELL, "celery -A warehouse.config.celery inspect ping --timeout 10 --destination trainer@$$(hostname)"]

  beat:
    <<: *footwork
    command: [celery, -A, warehouse.config.celery, beat]
    healthcheck:
      <<: *slowly
      test: [CMD-SHELL, "find . -maxdepth 1 -name beat.alive -mmin -3 | grep -q ."]

  listener:
    <<: *footwork
    profiles: [mqtt]
    command: [footwork, listen, --site, "${MQTT_SITE:-}", --topic, "${MQTT_TOPIC:-}", --source, "${MQTT_SOURCE:-live}", --alive-file, listener.alive]
    environment:
      <<: *environment
      MQTT_URL: ${MQTT_URL:-}
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
    healthcheck:
      <<: *slowly
      test: [CMD-SHELL, "find . -maxdepth 1 -name listener.alive -mmin -1 | grep -q ."]

  db:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: footwork
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, footwork]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # a lost message only delays its run
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
