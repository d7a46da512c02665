resources:
  - ../operator
components:
  - ../../../../deploy/sidecar
images:
  - name: statusquo-proxy
    newName: example.com/statusquo-proxy
patches:
  - target: {kind: Deployment, name: plain}
    patch: |
      - {op: add, path: /spec/template/spec/initContainers/0/args/-, value: --trust-for=5m}
