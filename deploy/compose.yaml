# A team's server: two web processes, two workers, two PostgreSQL servers, Redis and TLS.
# See docs/deploy.md.
name: slopweb

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-addresses: &addresses
  SLOPWEB_PUBLIC_URL: ${SLOPWEB_PUBLIC_URL:?Copy env.example to .env, and fill it in}
  SLOPWEB_PREVIEW_DOMAIN: ${SLOPWEB_PREVIEW_DOMAIN:?Set it in .env}

x-slopweb: &slopweb
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  # Chromium, the bundlers and functions are its children, and leave processes to be reaped.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    <<: *addresses
    SLOPWEB_DATABASE_URL: postgresql://slopweb:${POSTGRES_PASSWORD:?Set it in .env}@postgres/slopweb
    SLOPWEB_APPS_DATABASE_URL: postgresql://slopweb:${POSTGRES_PASSWORD:?}@apps-postgres/slopweb
    SLOPWEB_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis
    # No port of theirs is published, so only the proxy reaches them.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - backups:/data
  depends_on:
    postgres: { condition: service_healthy }
    apps-postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-web: &web
  <<: *slopweb
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request; urllib.request.urlopen("http://127.0.0.1:7570/healthz")
    interval: 10s
    start_period: 30s

services:
  web-1: *web
  web-2: *web

  worker:
    <<: *slopweb
    command: [slopweb, worker]
    deploy:
      replicas: 2

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443"]
    environment:
      <<: *addresses
      SLOPWEB_TLS: ${SLOPWEB_TLS:-internal}
      SLOPWEB_DOMAIN_TLS: ${SLOPWEB_DOMAIN_TLS:-}
      SLOPWEB_UPSTREAM: web-1:7570 web-2:7570
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ./tls:/tls:ro
      - proxy:/data

  postgres: &postgres
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: slopweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, slopweb]
      interval: 2s
      retries: 30

  # Apps' own SQL runs here, apart from slopweb's data.
  apps-postgres:
    <<: *postgres
    image: pgvector/pgvector:pg17
    command: [postgres, -c, max_connections=500]
    shm_size: 256m
    volumes:
      - apps-postgres:/var/lib/postgresql/data

  # It holds only what open tabs show, so it keeps nothing on disk.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  apps-postgres:
  backups:
  postgres:
  proxy:
