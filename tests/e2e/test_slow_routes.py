"""A route that waits for a program keeps no other request waiting."""

import http.client
import os

from harness import wait_for
from harness.daemon_helpers import Gate

# More than the server has threads.
REQUESTS = 8


def test_a_hanging_nvcc_holds_only_the_requests_for_the_toolchains(heddle, serve, tmp_path):
    gate = Gate(tmp_path / "toolkit")
    nvcc = gate.folder / "bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\ntouch {gate.folder}/asked; {gate.wait}\n")
    nvcc.chmod(0o755)
    heddle.environment["PATH"] = f"{nvcc.parent}:{os.environ['PATH']}"
    daemon = serve()
    held = [http.client.HTTPConnection(daemon.url.removeprefix("http://")) for _ in range(REQUESTS)]
    for connection in held:
        connection.request("GET", "/api/v1/toolchains", headers={"Authorization": f"Bearer {daemon.token}"})
        wait_for((gate.folder / "asked").exists, "nvcc to be run")
        assert daemon.get("projects")["items"] == []
    assert daemon.request("GET", "/metrics").status == 200

    # Had a request above waited for nvcc, the daemon would have given up on it, and these would be 503.
    gate.open()
    assert [connection.getresponse().status for connection in held] == [200] * REQUESTS
