"""Runs a script as if a directory were mounted as its service account.

Usage: in_pod.py DIRECTORY SCRIPT [ARG ...]
"""

import runpy
import sys

from kubernetes.config import incluster_config

incluster_config.SERVICE_TOKEN_FILENAME = sys.argv[1] + "/token"
incluster_config.SERVICE_CERT_FILENAME = sys.argv[1] + "/ca.crt"
sys.argv = sys.argv[2:]
runpy.run_path(sys.argv[0], run_name="__main__")
