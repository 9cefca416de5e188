"""A step sees the same modes whoever runs Heddle, and the home stays as closed as it was."""

import os
import struct

import pytest

from harness.program import Heddle
from harness.repository import script_recipe

LIST_MODES = "mkdir made; touch made/file; find /src ~ /tmp -not -name modes -printf '%m %g %p\\n' | sort -k3 > modes"
RECIPE = script_recipe(LIST_MODES, "fetch: mkdir ~/fetched; touch ~/fetched/file fetched\nartifacts: [modes]")


def give_default_acl_and_setgid(folder):
    """The ACL gives all to the owner, the group and one more group, and nothing to others."""
    entries = [(0x01, 7, -1), (0x04, 7, -1), (0x08, 7, os.getgid()), (0x10, 7, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(folder, "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    folder.chmod(0o2770)


@pytest.mark.parametrize("edited", [False, True])
def test_the_modes_in_a_cell_do_not_depend_on_the_caller(repository, tmp_path, edited):
    def artifacts(name, umask):
        heddle = Heddle(tmp_path / name)
        return heddle.json("run", repository, umask=umask)["cells"][0]["artifacts"]

    repository.write({"folder/script": "true"})
    (repository.path / "folder/script").chmod(0o700)
    repository.commit({".heddle.yml": RECIPE, "folder/plain": ""})
    if edited:
        repository.write({"new/file": ""})
    expected = artifacts("usual", 0o022)
    assert artifacts("open", 0o000) == expected
    assert artifacts("closed", 0o077) == expected
    assert [path for path in (tmp_path / "closed").iterdir() if path.is_dir() and path.stat().st_mode & 0o077] == []

    (tmp_path / "shared").mkdir()
    give_default_acl_and_setgid(tmp_path / "shared")
    assert artifacts("shared", 0o022) == expected
