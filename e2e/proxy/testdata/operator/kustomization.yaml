resources:
  - deployments.yaml
