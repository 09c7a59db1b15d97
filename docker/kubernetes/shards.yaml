# One pod for each shard. Each prints its result as one line of its log, for `heddle report -` to merge.
apiVersion: batch/v1
kind: Job
metadata:
  name: heddle-shards
  labels: { app.kubernetes.io/name: heddle-shards }
spec:
  completionMode: Indexed
  # Change these two and the count in --shard together.
  completions: 4
  parallelism: 4
  # A second try would run after the others. The rest carry on, and the report names the missing shard.
  backoffLimitPerIndex: 0
  # Raise this for a test of over an hour.
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels: { app.kubernetes.io/name: heddle-shards }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: heddle-shards }
      containers:
        - name: shard
          image: heddle:latest
          imagePullPolicy: IfNotPresent
          args:
            - load
            - /app/http.mjs
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --start-at=$(START_AT)
            - --no-thresholds
            - --quiet
            - --no-summary
            - --json=-
          env:
            - { name: TARGET, value: "http://heddle-server:8000" }
            - name: START_AT
              valueFrom:
                configMapKeyRef: { name: heddle-start, key: at }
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
