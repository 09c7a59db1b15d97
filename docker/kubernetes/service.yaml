apiVersion: v1
kind: Service
metadata:
  name: heddle-server
  labels: { app.kubernetes.io/name: heddle-server }
spec:
  selector: { app.kubernetes.io/name: heddle-server }
  ports:
    - { name: http, port: 8000, targetPort: http }
