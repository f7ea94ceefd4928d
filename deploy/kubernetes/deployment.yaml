# Two replicas that share PostgreSQL and nothing else. docs/deployment.md makes the two secrets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proofgate
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: proofgate }
  template:
    metadata:
      labels: { app.kubernetes.io/name: proofgate }
    spec:
      # The pause before the signal, then 25 s for work in hand and 3 s for open connections.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: proofgate }
      containers:
        - name: proofgate
          # Build deploy/Dockerfile, and push it to a registry of yours.
          image: registry.example.com/proofgate:0.1.0
          args: [serve, --config, credentials.toml]
          # The file names the key beside it.
          workingDir: /etc/proofgate
          env:
            - { name: PROOFGATE_LOG_FORMAT, value: json }
            - { name: PROOFGATE_MIRROR_MIB, value: '10240' }
            - name: PROOFGATE_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: proofgate-database, key: url }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # Patient, as /healthz also fails while the database is away, which no restart mends.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 10
          lifecycle:
            # Lets the ingress stop sending webhooks here before the socket closes.
            preStop:
              exec: { command: [sleep, '10'] }
          resources:
            requests: { cpu: 250m, memory: 512Mi, ephemeral-storage: 12Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: app, mountPath: /etc/proofgate, readOnly: true }
            - { name: mirrors, mountPath: /var/lib/proofgate }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: app
          secret: { secretName: proofgate-app, defaultMode: 288 } # 0440
        # Mirrors are a cache: a new pod fetches what it needs.
        - name: mirrors
          emptyDir: { sizeLimit: 20Gi }
        - name: scratch
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: proofgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: proofgate }
