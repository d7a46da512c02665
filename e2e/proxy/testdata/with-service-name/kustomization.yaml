resources:
  - ../operator
components:
  - ../../../../deploy/sidecar
  - ../../../../deploy/service-name
