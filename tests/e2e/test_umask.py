"""A step sees the same modes whoever runs Heddle, and the home stays as closed as it was."""

import pytest

from harness.modes import RECIPE, give_default_acl_and_setgid
from harness.program import Heddle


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
