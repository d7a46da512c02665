apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 29
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:15Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:16Z"
  name: wall
  namespace: paint
  resourceVersion: "318"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 30
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:16Z"
  name: wall
  namespace: paint
  resourceVersion: "322"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 31
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:16Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:16Z"
  name: wall
  namespace: paint
  resourceVersion: "325"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 32
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:16Z"
  name: wall
  namespace: paint
  resourceVersion: "327"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 33
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:16Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:16Z"
  name: wall
  namespace: paint
  resourceVersion: "332"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 34
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:17Z"
  name: wall
  namespace: paint
  resourceVersion: "335"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 35
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:17Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:17Z"
  name: wall
  namespace: paint
  resourceVersion: "337"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 36
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:17Z"
  name: wall
  namespace: paint
  resourceVersion: "341"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 37
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:17Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:17Z"
  name: wall
  namespace: paint
  resourceVersion: "345"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 38
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  name: wall
  namespace: paint
  resourceVersion: "350"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 39
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:18Z"
  name: wall
  namespace: paint
  resourceVersion: "353"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 40
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  name: wall
  namespace: paint
  resourceVersion: "357"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 41
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:18Z"
  name: wall
  namespace: paint
  resourceVersion: "359"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 42
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  name: wall
  namespace: paint
  resourceVersion: "363"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 43
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:18Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:19Z"
  name: wall
  namespace: paint
  resourceVersion: "370"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 44
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:19Z"
  name: wall
  namespace: paint
  resourceVersion: "373"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 45
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:19Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:color: {}
    manager: painter-red
    operation: Update
    time: "2026-12-25T13:11:19Z"
  name: wall
  namespace: paint
  resourceVersion: "377"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: red
---
apiVersion: test.statusquo.example/v2
kind: Widget
metadata:
  creationTimestamp: "2026-12-25T13:11:09Z"
  generation: 46
  labels:
    app: paint
  managedFields:
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T13:11:09Z"
  - apiVersion: test.statusquo.example/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:color: {}
    manager: painter-blue
    operation: Update
    time: "2026-12-25T13:11:20Z"
  name: wall
  namespace: paint
  resourceVersion: "381"
  uid: dac23dbc-8fb7-421d-b114-b537b4ee5658
spec:
  color: blue
