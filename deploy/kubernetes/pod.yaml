# What every pod has in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A search gives the same bits only on x86-64.
      nodeSelector: {kubernetes.io/arch: amd64}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tunefinch
          image: tunefinch
          env:
            - {name: TUNEFINCH_TOKEN_FILE, value: /run/tunefinch/token}
            - {name: TUNEFINCH_LOG_FORMAT, value: json}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /run/tunefinch, readOnly: true}
      volumes:
        - name: secret
          secret: {secretName: tunefinch, defaultMode: 0440}
