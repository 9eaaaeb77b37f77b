# Two replicas on one PostgreSQL, behind nginx. Set POSTGRES_PASSWORD (letters and digits), then: docker compose up -d
x-app: &app
  build: .
  restart: unless-stopped
  environment:
    FORECAST_DATABASE_URL: postgresql://forecast:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@database/forecast
    FORECAST_PUBLIC_URL: ${FORECAST_PUBLIC_URL:-}
    FORECAST_ALLOWED: ${FORECAST_ALLOWED:-}
    FORECAST_SIGN_IN: ${FORECAST_SIGN_IN:-}
    FORECAST_WORKSPACES_MB: ${FORECAST_WORKSPACES_MB:-}
    # Only the proxy can reach a replica, so the visitor's address that it passes on can be trusted.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    database:
      condition: service_healthy

services:
  app1: *app
  app2: *app

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - ${FORECAST_LISTEN:-127.0.0.1:8080}:8080
    environment:
      FORECAST_LISTEN: ${FORECAST_LISTEN:-127.0.0.1:8080}
      # The default matches no peer.
      FORECAST_PROXY_ADDRESS: ${FORECAST_PROXY_ADDRESS:-255.255.255.255}
    volumes:
      - ./hosting/nginx.conf:/etc/nginx/templates/default.conf.template:ro
    depends_on: [app1, app2]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: forecast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U forecast
      interval: 5s

volumes:
  database:
