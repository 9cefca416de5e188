"""What the tests of file modes share."""

import os
import struct

import pytest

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
