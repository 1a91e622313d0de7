# Temporal on Postgres, its UI, mendloop workers and a gateway: docker compose up --scale worker=3
name: mendloop

x-database: &database
  DB: postgres12
  DB_PORT: "5432"
  POSTGRES_SEEDS: postgres
  POSTGRES_USER: temporal
  POSTGRES_PWD: &password ${POSTGRES_PASSWORD:-temporal}

x-admin: &admin
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh]
  restart: on-failure:10
  volumes: [./docker:/setup:ro]

services:
  postgres:
    image: postgres:16.4
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, as the server that first fills the volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  schemas:
    <<: *admin
    command: [/setup/schemas.sh]
    environment:
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      <<: *database
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /setup/dynamic-config.yaml
    volumes: [./docker:/setup:ro]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      schemas: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, localhost, "7233"]
      interval: 2s
      retries: 60

  namespace:
    <<: *admin
    command: [/setup/namespace.sh]
    environment: &server
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment: *server
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: { condition: service_healthy }

  worker: &mendloop
    build: .
    restart: unless-stopped
    # A task's 127.0.0.1 is the container itself, so the example is pointed at the host's Ollama.
    command: worker --metrics=0.0.0.0:9464 ${WORKER_ARGS:-/tasks/task.yaml --base-url=http://host.docker.internal:11434/v1}
    environment: &keys
      <<: *server
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
    volumes: ["${MENDLOOP_TASKS:-./examples/eval-job}:/tasks:ro"]
    extra_hosts: [host.docker.internal:host-gateway]
    # Time for the calls in flight to finish.
    stop_grace_period: 2m
    depends_on:
      namespace: { condition: service_completed_successfully }

  gateway:
    <<: *mendloop
    command: serve --host=0.0.0.0 ${GATEWAY_ARGS:---base-url=http://host.docker.internal:11434/v1}
    environment:
      <<: *keys
      MENDLOOP_SERVE_KEY:
    # With no key in the environment, it keeps the one that it makes here.
    volumes: [gateway:/home/node]
    ports: ["127.0.0.1:8787:8787"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8787/health')"]
      interval: 10s

volumes:
  gateway:
  postgres:
