# This runs fewlabel on PostgreSQL, with a Dask cluster for the heavy work.
#   POSTGRES_PASSWORD=letters-and-digits docker compose up --build
# The link that creates the first admin is in the log of the `web` service.

x-fewlabel: &fewlabel
  build: .
  restart: unless-stopped

services:
  web:
    <<: *fewlabel
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    environment:
      FEWLABEL_DATABASE_URL: postgresql://fewlabel:${POSTGRES_PASSWORD:?Choose a password}@postgres/fewlabel
      FEWLABEL_DASK_SCHEDULER: tcp://scheduler:8786
      FEWLABEL_LOG_FORMAT: json
      # The port is published on loopback alone, so only this machine's proxy can reach it.
      FORWARDED_ALLOW_IPS: "*"
    depends_on:
      postgres: { condition: service_healthy }
      scheduler: { condition: service_started }

  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: fewlabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "fewlabel"]
      interval: 2s
      retries: 30

  scheduler:
    <<: *fewlabel
    command: dask scheduler --no-dashboard
    healthcheck: { disable: true }

  worker:
    <<: *fewlabel
    command: dask worker tcp://scheduler:8786 --nthreads 1 --memory-limit 0 --no-dashboard
    # The workers run the pretrained models, which the server's volume keeps in /data/models.
    volumes: ["data:/data"]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

volumes:
  data:
  postgres:
