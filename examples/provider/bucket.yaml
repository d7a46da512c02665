apiVersion: s3.statusquo.example/v1alpha1
kind: Bucket
metadata:
  name: photos
  namespace: default
spec:
  forProvider:
    versioning: true
