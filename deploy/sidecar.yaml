# An operator with statusquo-proxy as its sidecar. Replace the two images and the
# service account, which needs the operator's permissions and no others.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: my-operator
spec:
  selector:
    matchLabels:
      app: my-operator
  template:
    metadata:
      labels:
        app: my-operator
    spec:
      serviceAccountName: my-operator
      securityContext:
        # Only its owner can read the kubeconfig, so both containers run as one user.
        runAsUser: 65532
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: statusquo-proxy
          image: example.com/statusquo-proxy
          # This makes it a sidecar: it starts before the operator, and stops after it.
          restartPolicy: Always
          args:
            - --write-kubeconfig=/var/run/statusquo/kubeconfig
            - --metrics-address=:9469
          ports:
            - name: proxy-metrics
              containerPort: 9469
          # The operator starts once this passes, and by then the kubeconfig is there.
          startupProbe:
            httpGet:
              path: /readyz
              port: proxy-metrics
            periodSeconds: 1
            failureThreshold: 60
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: statusquo
              mountPath: /var/run/statusquo
      containers:
        - name: operator
          image: example.com/my-operator
          env:
            - name: KUBECONFIG
              value: /var/run/statusquo/kubeconfig
            # Many clients prefer this variable to KUBECONFIG, and would go around the proxy.
            - name: KUBERNETES_SERVICE_HOST
              value: ""
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: statusquo
              mountPath: /var/run/statusquo
              readOnly: true
      volumes:
        - name: statusquo
          emptyDir:
            medium: Memory
