# List this after the component "sidecar" for a controller that always calls
# https://kubernetes.default.svc, as kopf does without the package "kubernetes".
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - settings.yaml
patches:
  - target: &deployments {kind: Deployment, labelSelector: statusquo-proxy!=off}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            hostAliases:
              - ip: 127.0.0.1
                hostnames: [kubernetes.default, kubernetes.default.svc, kubernetes.default.svc.cluster.local]
            securityContext:
              # The proxy is not root. Pod Security's "restricted" level allows this sysctl.
              sysctls:
                - {name: net.ipv4.ip_unprivileged_port_start, value: "443"}
  - target: *deployments
    patch: |
      - {op: test, path: /spec/template/spec/initContainers/0/args/2, value: --port=9468}
      - {op: replace, path: /spec/template/spec/initContainers/0/args/2, value: --port=443}
replacements:
  - source: {name: statusquo-proxy-service-name, fieldPath: port}
    targets:
      - select: *deployments
        fieldPaths: ["spec.template.spec.containers.0.env.[name=KUBERNETES_SERVICE_PORT].value"]
