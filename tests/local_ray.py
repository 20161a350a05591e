"""The only way in which Ray is started here: on loopback, and without the dashboard's process.

That process queries cloud metadata addresses even with the dashboard and usage reporting off, and no option prevents
it. Ray reads its switches when it is imported, so call `start` only in a new process.
"""

import os
import sys
from unittest import mock

SWITCHES = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # the second keeps it on loopback


def start(cpus, gpus=0):
    """Returns the cluster's address."""
    assert "ray" not in sys.modules, "Ray was imported before its switches were set"
    os.environ.update(SWITCHES)
    import ray

    with mock.patch("ray._private.node.Node.start_api_server"):
        context = ray.init("local", num_cpus=cpus, num_gpus=gpus, include_dashboard=False, _node_ip_address="127.0.0.1")
    return context.address_info["gcs_address"]


if __name__ == "__main__":  # a cluster that lasts until its input is closed; its one GPU is only a number to Ray
    print(start(2, 1), flush=True)
    sys.stdin.read()
