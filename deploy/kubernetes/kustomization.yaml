apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tunefinch
resources:
  - namespace.yaml
  - coordinator.yaml
  - worker.yaml
  - trainer.yaml
patches:
  - path: pod.yaml
    target: {kind: "StatefulSet|Deployment"}
  - path: node.yaml
    target: {kind: Deployment}
images:
  # Point this at the image that you have built and pushed.
  - name: tunefinch
    newName: tunefinch
    newTag: local
secretGenerator:
  # ./make-secret writes these.
  - name: tunefinch
    files:
      - secret/token
      - secret/tls.crt
      - secret/tls.key
