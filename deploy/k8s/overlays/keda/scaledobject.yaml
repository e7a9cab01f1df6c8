apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: delibera-worker
spec:
  scaleTargetRef: { name: delibera-worker }
  minReplicaCount: 0
  maxReplicaCount: 50
  pollingInterval: 5
  triggers:
    # The stream holds one entry for each queued or running debate. Name no
    # consumerGroup: KEDA would then count only the running ones, or the group's
    # lag, which Redis cannot give once entries have been deleted.
    - type: redis-streams
      metadata:
        address: delibera-redis.delibera.svc:6379
        stream: delibera:jobs
        # Debates for each worker: DELIBERA_WORKER_CONCURRENCY.
        streamLength: "16"
      authenticationRef: { name: delibera-redis }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: delibera-redis
spec:
  secretTargetRef:
    - { parameter: password, name: delibera, key: redis-password }
