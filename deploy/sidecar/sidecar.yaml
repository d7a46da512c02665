apiVersion: apps/v1
kind: Deployment
metadata:
  name: any # The patch's target chooses the Deployments.
spec:
  template:
    spec:
      initContainers:
        - name: statusquo-proxy
          image: statusquo-proxy
          # This makes it a sidecar: it starts before the controller, and stops after it.
          restartPolicy: Always
          args:
            - --credentials-dir=/var/run/statusquo/serviceaccount
            - --share-credentials
            - --port=9468
            - --metrics-address=:9469
          ports:
            - name: proxy-metrics
              containerPort: 9469
          # The controller starts once this passes, and by then its credentials are there.
          startupProbe:
            httpGet: {path: /readyz, port: proxy-metrics}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: proxy-metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /readyz, port: proxy-metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            # Without a limit, a namespace's default could be below the request.
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: statusquo-proxy
              mountPath: /var/run/statusquo
      volumes:
        # It lasts as long as the Pod, so the credentials outlast a restart of the sidecar.
        - name: statusquo-proxy
          emptyDir:
            medium: Memory
            sizeLimit: 1Mi
