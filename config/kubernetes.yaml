# Two forwarders for one service's outbox. Set the image, the service and the brokers, and create the secret:
#   kubectl create secret generic lending-database --from-file=url=FILE
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lending-forwarder
spec:
  replicas: 2
  selector:
    matchLabels: {app: lending-forwarder}
  template:
    metadata:
      labels: {app: lending-forwarder}
    spec:
      automountServiceAccountToken: false
      # Remove this if the service migrates by itself. Several replicas may migrate at once.
      initContainers:
        - name: migrate
          image: &image registry.example.com/millrace:VERSION
          args: [migrate]
          env: &settings
            - {name: MILLRACE_SERVICE, value: lending}
            - {name: MILLRACE_KAFKA_BROKERS, value: "kafka-1:9092,kafka-2:9092"}
            - {name: MILLRACE_ADMIN_LISTEN, value: ":9464"}
            - name: MILLRACE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: lending-database, key: url}
          securityContext: &confined
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: forward
          image: *image
          args: [forward, --json]
          env: *settings
          securityContext: *confined
          ports:
            - {name: admin, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
