# Adds statusquo-proxy to each Deployment that lacks the label statusquo-proxy=off, and
# leads the Deployment's first container to it. docs/proxy.md shows how to use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - settings.yaml
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
      labelSelector: statusquo-proxy!=off
# A patch would need the container's name. Replacements can go by its position.
replacements:
  - source: {name: statusquo-proxy-settings, fieldPath: host}
    targets:
      - select: &deployments {kind: Deployment, labelSelector: statusquo-proxy!=off}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=KUBERNETES_SERVICE_HOST]"]
        options: {create: true}
  - source: {name: statusquo-proxy-settings, fieldPath: port}
    targets:
      - select: *deployments
        fieldPaths: ["spec.template.spec.containers.0.env.[name=KUBERNETES_SERVICE_PORT]"]
        options: {create: true}
  - source: {name: statusquo-proxy-settings, fieldPath: mount}
    targets:
      - select: *deployments
        fieldPaths: ["spec.template.spec.containers.0.volumeMounts.[name=statusquo-proxy]"]
        options: {create: true}
