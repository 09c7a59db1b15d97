# The server under test. docs/docker.md has the commands.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: heddle-server
  labels: { app.kubernetes.io/name: heddle-server }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: heddle-server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: heddle-server }
    spec:
      automountServiceAccountToken: false
      # Covers the pause below and a drain of 25 s.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: heddle:latest
          imagePullPolicy: IfNotPresent
          args: [serve, /app/server.mjs, --host=0.0.0.0, --port=8000]
          ports:
            - { name: http, containerPort: 8000 }
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
          lifecycle:
            # The Service keeps sending connections for a moment after a pod is told to stop.
            preStop:
              sleep: { seconds: 5 }
          # heddle takes its number of workers and their heap sizes from these.
          resources:
            limits: { cpu: "1", memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scenarios, mountPath: /app, readOnly: true }
      volumes:
        - name: scenarios
          configMap: { name: heddle-scenarios }
