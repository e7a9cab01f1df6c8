# One Redis that syncs every write to its volume. It has no disruption budget:
# with one replica, a budget would only block the draining of its node.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: delibera-redis
spec:
  serviceName: delibera-redis
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: delibera
      app.kubernetes.io/component: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: delibera
        app.kubernetes.io/component: redis
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: redis:8
          workingDir: /data
          # The script cuts a torn write, and then runs its arguments.
          command: [sh, /scripts/redis-start.sh]
          args:
            - redis-server
            - --requirepass
            - $(REDISCLI_AUTH)
            - --appendonly
            - "yes"
            - --appendfsync
            - always
            - --aof-load-truncated
            - "no"
            - --maxmemory-policy
            - noeviction
            # Half the limit below: rewriting the log forks the process.
            - --maxmemory
            - 1gb
          env:
            # redis-cli reads this name, in the probe and under `kubectl exec`.
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: delibera, key: redis-password }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            # -e makes an error such as LOADING a failure.
            exec: { command: [redis-cli, -e, ping] }
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            tcpSocket: { port: redis }
            failureThreshold: 6
          resources:
            requests: { cpu: 100m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scripts, mountPath: /scripts, readOnly: true }
      volumes:
        - name: scripts
          configMap: { name: delibera-redis }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: delibera-redis
spec:
  selector:
    app.kubernetes.io/name: delibera
    app.kubernetes.io/component: redis
  ports:
    - { name: redis, port: 6379, targetPort: redis }
