"""A step on a node sees the modes that it would see on the daemon's machine."""

import contextlib
import os

from harness.cluster import SHARING
from harness.modes import RECIPE, give_default_acl_and_setgid
from harness.program import Heddle

pytestmark = SHARING


def test_a_nodes_default_acl_and_setgid_folder_do_not_reach_a_step(cluster, heddle, serve, repository, tmp_path):
    repository.commit({".heddle.yml": RECIPE, "folder/plain": ""})
    [expected] = Heddle(tmp_path / "local").json("run", repository)["cells"][0]["artifacts"]
    cluster.connect(heddle, {"one": {"constraint": "one", "jobs": 1}})
    daemon = serve()
    daemon.add_project("p", repository)
    daemon.build("p")

    folders = [path for path in (cluster.folder("n1"), *cluster.folder("n1").iterdir()) if path.is_dir()]
    modes = {folder: folder.stat().st_mode for folder in folders}
    try:
        for folder in folders:
            give_default_acl_and_setgid(folder)
            folder.chmod(modes[folder] | 0o2000)
        [artifact] = daemon.build("p")["cells"][0]["artifacts"]
    finally:
        for folder, mode in modes.items():
            with contextlib.suppress(OSError):
                os.removexattr(folder, "system.posix_acl_default")
            folder.chmod(mode)
    assert artifact["sha256"] == expected["sha256"]
