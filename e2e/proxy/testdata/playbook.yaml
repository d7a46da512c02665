# The server drops the empty fields and adds defaults, so that no stored object equals its definition.
- hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Patch a Deployment and a Service
      kubernetes.core.k8s:
        namespace: "{{ target }}"
        definition:
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web, annotations: {}}
            spec:
              replicas: 2
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}}
                spec:
                  hostNetwork: false
                  tolerations: []
                  nodeSelector: {}
                  containers:
                    - {name: web, image: "web:1", env: [], workingDir: "", resources: {limits: {cpu: 1000m}}}
          - apiVersion: v1
            kind: Service
            metadata: {name: web, labels: {}}
            spec: {selector: {app: web}, ports: [{port: 80}], externalIPs: []}
    - name: Apply a ConfigMap on the server
      kubernetes.core.k8s:
        namespace: "{{ target }}"
        apply: true
        server_side_apply: {field_manager: playbook, force_conflicts: true}
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: web, labels: {}}
          data: {color: blue, note: ""}
          binaryData: {}
