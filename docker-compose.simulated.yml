# Runs with no model. Every verdict is made up, and says so.
#
#   docker compose -f docker-compose.yml -f docker-compose.simulated.yml up --build
services:
  api:
    environment: &settings
      DELIBERA_PROVIDER: simulated
      DELIBERA_PROVIDER_URL: ""
  worker:
    environment: *settings
    depends_on: !override
      redis: { condition: service_healthy }
  # A service in a profile that nobody asks for does not start.
  ollama: { profiles: [unused] }
  models: { profiles: [unused] }
