# Uses the Ollama that runs on the host. Pull the model there first.
#
#   docker compose -f docker-compose.yml -f docker-compose.host-ollama.yml up --build
services:
  api:
    environment: &settings
      DELIBERA_PROVIDER_URL: http://host.docker.internal:11434
  worker:
    environment: *settings
    depends_on: !override
      redis: { condition: service_healthy }
  # A service in a profile that nobody asks for does not start.
  ollama: { profiles: [unused] }
  models: { profiles: [unused] }
