# The production recipe in containers, from the files that `deploy/configure` writes. It has been validated, not run.
# All share the host's network (so it needs Linux), and all but nginx listen on loopback only.
name: iwlab

x-service: &service
  network_mode: host
  restart: unless-stopped

x-iwlab: &iwlab
  <<: *service
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  env_file: ${IWLAB_CONFIG:-/etc/iwlab}/iwlab.env
  volumes: [data:/var/lib/iwlab]

services:
  site:
    <<: *iwlab
    command: iwlab serve --port 8000
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *iwlab
    command: iwlab worker
    cpu_shares: 100
    stop_grace_period: 90s
    depends_on: [site, redis]

  postgres:
    <<: *service
    image: postgres:15
    command: postgres -c listen_addresses=127.0.0.1
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the administrator of PostgreSQL}
      # The image would trust whoever comes over loopback.
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host=127.0.0.1
      interval: 5s

  redis:
    <<: *service
    image: redis:7
    # Root reads the private file, and the image's own user runs the server.
    command: sh -c 'exec docker-entrypoint.sh redis-server - < /etc/iwlab/redis.conf'
    volumes: ["${IWLAB_CONFIG:-/etc/iwlab}/redis.conf:/etc/iwlab/redis.conf:ro"]

  proxy:
    <<: *service
    image: nginx:stable
    volumes:
      - ${IWLAB_CONFIG:-/etc/iwlab}/nginx.conf:/etc/nginx/nginx.conf:ro
      - /etc/letsencrypt:/etc/letsencrypt:ro

volumes:
  data:
  database:
