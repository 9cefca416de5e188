"""The tests of this folder use the machine's first card."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def cmake_in_reach(tmp_path):
    """On machines with cards, CMake is often pip's or conda's, which steps do not see."""
    (tmp_path / "where.cmake").write_text('message("${CMAKE_COMMAND}")')
    said = subprocess.check_output(["cmake", "-P", tmp_path / "where.cmake"], stderr=subprocess.STDOUT, text=True)
    folder = Path(said.strip()).parent
    if folder in (Path("/usr/bin"), Path("/usr/local/bin")):
        return {}
    return {"mounts": [str(folder.parent)], "path": [str(folder)]}


@pytest.fixture
def card(heddle, cmake_in_reach):
    cards = heddle.json("gpu", "list")
    assert cards["items"], cards["problem"]
    heddle.configure(f"gpus: {{allow: [{cards['items'][0]['uuid']}]}}\nsandbox: {json.dumps(cmake_in_reach)}")
    return cards["items"][0]
