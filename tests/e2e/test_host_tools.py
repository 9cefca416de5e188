"""The doctor, init and manifests agree on which of the machine's programs a step gets."""

import json
import os
from pathlib import Path

import pytest

from harness.program import log_of
from harness.repository import script_recipe


@pytest.fixture
def tools(tmp_path):
    """bin/ has a CMake, and links/ a link to it, as an installer would leave one."""
    root = tmp_path / "tools"
    (root / "bin").mkdir(parents=True)
    (root / "bin/cmake").write_text("#!/bin/sh\necho cmake version 9.8.7\n")
    (root / "bin/cmake").chmod(0o755)
    (root / "links").mkdir()
    (root / "links/cmake").symlink_to(root / "bin/cmake")
    return root


def about(heddle, tool, folder):
    findings = heddle.json("doctor", "--check", "tools", env={"PATH": f"{folder}:{os.environ['PATH']}"})["findings"]
    (found,) = [found for found in findings if tool in found["text"].split("/")[-1]]
    return found


@pytest.mark.parametrize(
    ("mount", "path", "enabled", "reached"),
    [
        ("bin", "bin", True, True),
        (".", "links", True, True),
        ("links", "links", True, False),
        ("links", "bin", True, False),
        ("links", "links", False, True),
    ],
    ids=["mounted", "linked", "link-leads-out", "not-mounted", "sandbox-off"],
)
def test_the_manifest_and_the_doctor_name_the_cmake_that_ran(heddle, repository, tools, mount, path, enabled, reached):
    sandbox = {"enabled": enabled, "mounts": [str(tools / mount)], "path": [str(tools / path)]}
    heddle.configure(f"sandbox: {json.dumps(sandbox)}")
    repository.commit({".heddle.yml": script_recipe("cmake --version")})

    (cell,) = heddle.json("run", repository)["cells"]

    version = json.loads(Path(cell["manifest"]).read_text())["host_tools"]["cmake"]
    assert f"cmake version {version}\n" in log_of(cell)
    assert (version == "9.8.7") == reached
    assert (f"and not your {tools}/bin/cmake" in about(heddle, "cmake", tools / "bin")["text"]) != reached


def test_an_upgrade_of_a_mounted_tool_shows_in_the_daemons_manifests(heddle, serve, repository, tools):
    heddle.configure(f"sandbox: {{mounts: [{tools}], path: [{tools}/bin]}}")
    repository.commit({".heddle.yml": script_recipe("cmake --version")})
    daemon = serve()
    daemon.add_project("p", repository)
    for version in ("9.8.7", "10.0.1"):
        (tools / "bin/cmake").write_text(f"#!/bin/sh\necho cmake version {version}\n")
        (cell,) = daemon.build("p")["cells"]
        assert daemon.get(f"cells/{cell['id']}/manifest")["host_tools"]["cmake"] == version


@pytest.mark.skipif(
    any(Path(folder, "cargo").exists() for folder in ("/usr/bin", "/usr/local/bin")),
    reason="needs a build tool that the system lacks, and it has even Cargo",
)
def test_a_tool_that_only_the_user_has_gets_a_warning_and_a_package(heddle, repository, tools):
    (tools / "bin/cmake").rename(tools / "bin/cargo")
    heddle.configure(f"sandbox: {{path: [{tools}/bin]}}")
    found = about(heddle, "cargo", tools / "bin")
    assert (found["level"], "`sandbox.mounts`" in found["fix"]) == ("warning", True)
    repository.commit({"Cargo.toml": '[package]\nname = "app"\n'})
    heddle("init", repository)
    assert "packages: [rust]" in (repository.path / ".heddle.yml").read_text()

    heddle.configure(f"sandbox: {{mounts: [{tools}], path: [{tools}/bin]}}")
    assert about(heddle, "cargo", tools / "bin")["text"] == f"steps run {tools}/bin/cargo"
    heddle("init", repository, "--force")
    assert "packages" not in (repository.path / ".heddle.yml").read_text()
