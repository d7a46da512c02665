"""An operator whose cloud refuses every call, with a new request id each time."""

import sys
import uuid

from kubernetes import client, config, watch

config.load_kube_config()
api = client.CustomObjectsApi()
widgets = ("test.statusquo.example", "v1", sys.argv[1], "widgets")

for event in watch.Watch().stream(api.list_namespaced_custom_object, *widgets, resource_version="0"):
    widget = event["object"]
    cause = "QuotaExceeded" if widget.get("spec", {}).get("size", 0) > 10 else "AccessDenied"
    status = {"lastError": f"{cause}, request id: {uuid.uuid4()}"}
    stored = api.patch_namespaced_custom_object_status(*widgets, widget["metadata"]["name"], {"status": status})
    print("reconciled:", stored["status"]["lastError"], flush=True)
