# What kustomization.yaml copies into the controller's container. It is not part of the output.
apiVersion: v1
kind: Settings
metadata:
  name: statusquo-proxy-service-name
  annotations:
    config.kubernetes.io/local-config: "true"
port: "443"
