apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
  namespace: default
  labels:
    statusquo.example/site: ""
data:
  image: nginx:1.29
  host: hello.example.com
