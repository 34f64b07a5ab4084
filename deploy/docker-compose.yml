# docs/deployment.md explains this file and its variables.

x-container: &container
  image: ${TUNEFINCH_IMAGE:-tunefinch:local}
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-client: &client
  <<: *container
  depends_on:
    coordinator: {condition: service_healthy}
  environment:
    TUNEFINCH_COORDINATOR: http://coordinator:7070
    TUNEFINCH_TOKEN_FILE: /run/tunefinch/token
    TUNEFINCH_LOG_FORMAT: ${TUNEFINCH_LOG_FORMAT:-text}
    TUNEFINCH_THREADS:

x-node: &node
  <<: *client
  restart: unless-stopped
  volumes: ["token:/run/tunefinch:ro"]
  healthcheck:
    test: [CMD, tunefinch, health, --node]
    interval: 10s
    timeout: 5s
    start_period: 15s

services:
  coordinator:
    <<: *container
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        USER_ID: ${TUNEFINCH_USER_ID:-1000}
    # The network is private to this host, and the ports are published on its loopback alone.
    command: [coordinator, --plaintext, --listen, "0.0.0.0:7070", --explore, "0.0.0.0:7071"]
    restart: unless-stopped
    environment:
      # The coordinator writes a random token here at its first start.
      TUNEFINCH_TOKEN_FILE: /run/tunefinch/token
      TUNEFINCH_LOG_FORMAT: ${TUNEFINCH_LOG_FORMAT:-text}
    volumes:
      - home:/var/lib/tunefinch
      - token:/run/tunefinch
    ports:
      - 127.0.0.1:${TUNEFINCH_GRPC_PORT:-7070}:7070
      - 127.0.0.1:${TUNEFINCH_EXPLORER_PORT:-7071}:7071
    tmpfs: [/tmp]
    healthcheck:
      test: [CMD, tunefinch, health]
      interval: 3s
      timeout: 5s
      start_period: 120s

  worker:
    <<: *node
    command: [worker]

  trainer:
    <<: *node
    command: [trainer]

  cli:
    <<: *client
    profiles: [cli]
    command: [status]
    volumes:
      - token:/run/tunefinch:ro
      - ${TUNEFINCH_FILES:-./files}:/files

volumes:
  home:
  token:
