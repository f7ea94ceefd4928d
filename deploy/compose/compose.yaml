# Proofgate with PostgreSQL, behind Caddy, which obtains and renews the certificate.
# Put DOMAIN and POSTGRES_PASSWORD in a file `.env` beside this one: docs/deployment.md.
name: proofgate

services:
  proofgate:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    environment:
      PROOFGATE_PUBLIC_URL: https://${DOMAIN:?set DOMAIN to this host's public name}
      PROOFGATE_DATABASE_URL: postgres://proofgate:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/proofgate
      PROOFGATE_METRICS_TOKEN: ${METRICS_TOKEN:-}
    volumes:
      - data:/var/lib/proofgate
      - scratch:/tmp
    networks: [edge, database]
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    stop_grace_period: 45s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: proofgate
      POSTGRES_DB: proofgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, as the socket also answers while the database is first being made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, proofgate]
      interval: 5s
      retries: 24
    restart: unless-stopped

  caddy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN:?set DOMAIN to this host's public name}
    ports: ['80:80', '443:443']
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [edge]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ['no-new-privileges:true']
    restart: unless-stopped

networks:
  edge:
  database:
    internal: true

volumes:
  data:
  scratch:
  postgres:
  certificates:
