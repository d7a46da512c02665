# What kustomization.yaml copies into the controller's container. It is not part of the output.
apiVersion: v1
kind: Settings
metadata:
  name: statusquo-proxy-settings
  annotations:
    config.kubernetes.io/local-config: "true"
host:
  name: KUBERNETES_SERVICE_HOST
  value: 127.0.0.1
port:
  name: KUBERNETES_SERVICE_PORT
  value: "9468"
# Kubernetes adds no service account to a container that has a mount at this path.
mount:
  name: statusquo-proxy
  mountPath: /var/run/secrets/kubernetes.io/serviceaccount
  subPath: serviceaccount # The private key lies beside this directory.
  readOnly: true
