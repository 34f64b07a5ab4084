apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  selector: {app: coordinator}
  ports:
    - {name: grpc, port: 7070}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  serviceName: coordinator
  # An archive has one coordinator.
  replicas: 1
  selector:
    matchLabels: {app: coordinator}
  template:
    metadata:
      labels: {app: coordinator}
    spec:
      containers:
        - name: tunefinch
          # The explorer has no TLS, so it is reached by `kubectl port-forward` alone.
          args: [coordinator, --listen, "0.0.0.0:7070", --explore, "127.0.0.1:7071"]
          env:
            - {name: TUNEFINCH_TLS_CERT, value: /run/tunefinch/tls.crt}
            - {name: TUNEFINCH_TLS_KEY, value: /run/tunefinch/tls.key}
          ports:
            - {name: grpc, containerPort: 7070}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          # The kubelet's own gRPC probe cannot speak TLS.
          startupProbe:
            exec: &health {command: [tunefinch, health]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            exec: *health
            timeoutSeconds: 5
          livenessProbe:
            exec: *health
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: home, mountPath: /var/lib/tunefinch}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
