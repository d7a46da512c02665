"""An operator that behaves as kopf does, and knows only its in-cluster configuration.

Usage: widget_operator.py NAMESPACE CLOUD_FILE

Only watch events wake it: its handler has no timer and no retry of its own.
"""

import datetime
import os
import sys
import time
import uuid

import urllib3
from kubernetes import client, config, watch

config.load_incluster_config()
api = client.CustomObjectsApi()
widgets = ("test.statusquo.example", "v1", sys.argv[1], "widgets")


def handle(widget):
    """Returns the status that the widget should have."""
    if widget["metadata"]["name"] == "restamp":
        now = datetime.datetime.now(datetime.timezone.utc)
        return {"phase": widget.get("spec", {}).get("color", "none"), "details": {"lastSync": str(now)}}
    if not os.path.exists(sys.argv[2]):
        return {"phase": "Failed", "lastError": f"AccessDenied, request id: {uuid.uuid4()}"}
    return {"phase": "Ready", "lastError": None}


def reconcile(widget):
    name = widget["metadata"]["name"]
    status = handle(widget)
    response = api.patch_namespaced_custom_object_status(*widgets, name, {"status": status})
    for field, value in status.items():
        if response["status"].get(field) != value:
            print("inconsistency:", name, field, flush=True)
    print("reconciled:", name, status["phase"], flush=True)


while True:
    try:
        for event in watch.Watch().stream(api.list_namespaced_custom_object, *widgets, resource_version="0"):
            reconcile(event["object"])
    except urllib3.exceptions.HTTPError as error:
        # A status code, such as 401 or 503, is not caught and ends the operator.
        print("disconnected:", type(error).__name__, flush=True)
        time.sleep(0.2)
