apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
spec:
  replicas: 1
  selector:
    matchLabels: {app: trainer}
  template:
    metadata:
      labels: {app: trainer}
    spec:
      containers:
        - name: tunefinch
          args: [trainer]
          # It starts a thread for each CPU of its limit.
          resources:
            limits: {cpu: "2", memory: 2Gi}
