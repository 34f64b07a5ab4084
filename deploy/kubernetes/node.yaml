# What workers and trainers have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: tunefinch
          env:
            - {name: TUNEFINCH_COORDINATOR, value: "https://coordinator:7070"}
            - {name: TUNEFINCH_TLS_CA, value: /run/tunefinch/tls.crt}
          # Not a liveness probe: a node must outlast its coordinator's absence.
          readinessProbe:
            exec: {command: [tunefinch, health, --node]}
            timeoutSeconds: 5
      volumes:
        - name: secret
          secret:
            # Without the coordinator's private key.
            items:
              - {key: token, path: token}
              - {key: tls.crt, path: tls.crt}
