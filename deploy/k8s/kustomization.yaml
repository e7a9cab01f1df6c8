# kubectl apply -k deploy/k8s
#
# No Pod starts until the Secret `delibera` exists: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: delibera

resources:
  - namespace.yaml
  - api.yaml
  - worker.yaml
  - redis.yaml

# Set newName and newTag to where you pushed the images.
images:
  - { name: delibera-api, newName: delibera-api, newTag: dev }
  - { name: delibera-worker, newName: delibera-worker, newTag: dev }

# The generated name ends in a hash of the settings, so a change rolls the Pods.
configMapGenerator:
  - name: delibera
    literals:
      - DELIBERA_PROVIDER=ollama
      - DELIBERA_PROVIDER_URL=http://ollama:11434
      - DELIBERA_MODEL=qwen2.5:14b
      - DELIBERA_WORKER_CONCURRENCY=16
      # Keep terminationGracePeriodSeconds in worker.yaml above this.
      - DELIBERA_DRAIN_TIMEOUT=90s
      - DELIBERA_OPS_ADDR=:9090
      - OTEL_EXPORTER_OTLP_ENDPOINT=
  - name: delibera-redis
    files: [redis-start.sh]
