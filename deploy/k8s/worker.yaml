apiVersion: apps/v1
kind: Deployment
metadata:
  name: delibera-worker
spec:
  # No replicas, so that applying this again does not undo `kubectl scale` or an
  # autoscaler. A new Deployment starts with one.
  strategy:
    # A new worker is ready before an old one hands over its debates.
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: delibera
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: delibera
        app.kubernetes.io/component: worker
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # Above DELIBERA_DRAIN_TIMEOUT, so that calls in flight are stored.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      # Service links would add DELIBERA_ variables that are not settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: delibera
              app.kubernetes.io/component: worker
      containers:
        - name: worker
          image: delibera-worker
          envFrom:
            - configMapRef: { name: delibera }
            - secretRef: { name: delibera-providers, optional: true }
          env:
            - name: DELIBERA_REDIS_URL
              valueFrom:
                secretKeyRef: { name: delibera, key: redis-url }
          ports:
            - { name: ops, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 5
            timeoutSeconds: 4
          # /livez does not ask Redis, so an outage there restarts nothing here.
          livenessProbe:
            httpGet: { path: /livez, port: ops }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            # The server takes its own bounds from this.
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: delibera-worker
spec:
  # Rounded up, so that even a lone worker can be evicted.
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: delibera
      app.kubernetes.io/component: worker
