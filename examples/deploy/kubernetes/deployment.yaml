apiVersion: apps/v1
kind: Deployment
metadata:
  name: velocity
spec:
  replicas: 2
  selector:
    matchLabels: {app: velocity}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: velocity}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      # They would set variables that begin with VELOCITY_.
      enableServiceLinks: false
      # The drain delay, and then the longest deadline.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: velocity}
      containers:
        - name: velocity
          image: velocity
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: VELOCITY_SECRET, valueFrom: {secretKeyRef: {name: velocity, key: VELOCITY_SECRET}}}
            - {name: APPLICATION_KEY_SHA256, valueFrom: {secretKeyRef: {name: velocity, key: APPLICATION_KEY_SHA256}}}
            - {name: OPERATOR_KEY_SHA256, valueFrom: {secretKeyRef: {name: velocity, key: OPERATOR_KEY_SHA256}}}
            - {name: REDIS_URL, valueFrom: {secretKeyRef: {name: velocity, key: REDIS_URL}}}
            - {name: POSTGRES_URL, valueFrom: {secretKeyRef: {name: velocity, key: POSTGRES_URL}}}
          # A start compiles the components.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /etc/velocity, readOnly: true}
            - {name: cache, mountPath: /home/nonroot/.cache}
      volumes:
        - {name: configuration, configMap: {name: velocity}}
        - {name: cache, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: velocity
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: velocity}
