"""heddle doctor."""

import shutil

from harness import OTHER_GCC
from harness.toolchains import borrow_fallbacks, linked_copy, private_heddle, shared_toolkit


def findings(heddle, check, **options):
    return heddle.json("doctor", "--check", check, **options)["findings"]


def test_a_stale_nvcc_on_path_is_named_with_the_one_to_put_first(heddle):
    old, new = shared_toolkit(heddle, "cuda-12.4"), shared_toolkit(heddle, "cuda-12.9")
    env = {"CUDA_HOME": str(new), "PATH": f"{old}/bin:{new}/bin:/usr/bin"}
    first, second, *_, warning = findings(heddle, "nvcc", env=env)
    assert first["text"].startswith(f"{old}/bin/nvcc is 12.4.")
    assert second["text"].startswith(f"{new}/bin/nvcc is 12.9.")
    assert "PATH picks a stale nvcc" in warning["text"]
    assert f"put {new}/bin first on PATH" in warning["fix"]

    env["PATH"] = f"{new}/bin:{old}/bin:/usr/bin"
    assert not any("PATH picks" in found["text"] for found in findings(heddle, "nvcc", env=env))


def test_it_says_which_compilers_each_toolkit_accepts(heddle, tmp_path):
    own = borrow_fallbacks(private_heddle(tmp_path / "own"))
    toolkit = linked_copy(shared_toolkit(heddle, "cuda-12.4"), tmp_path / "cuda")
    own("toolchain", "add", toolkit)
    header = toolkit / "targets/x86_64-linux/include/crt/host_config.h"
    oldest, refused = sorted([OTHER_GCC, 12])
    stricter = header.read_text().replace("__GNUC__ > 13", f"__GNUC__ > {oldest}")
    header.unlink()
    header.write_text(stricter)

    (pair,) = [found["text"] for found in findings(own, "pairs") if found["text"].startswith("cuda-12.4 ")]
    assert f"gcc-{oldest}" in pair
    assert f"gcc-{refused}" not in pair


def test_each_fault_has_a_fix_and_no_sandbox_is_a_problem(heddle, tmp_path):
    own = private_heddle(tmp_path / "own")
    gone = linked_copy(shared_toolkit(heddle, "cuda-12.4"), tmp_path / "cuda")
    own("toolchain", "add", gone)
    shutil.rmtree(gone)

    env = {"PATH": str(tmp_path), "CONDA_EXE": "", "MAMBA_EXE": ""}
    faults = [found for found in own.json("doctor", env=env, status=3)["findings"] if found["level"] != "ok"]
    said = own("doctor", env=env, status=3).stdout
    assert all(found["text"] in said and f"fix: {found['fix']}" in said for found in faults)
    for check, level, fix in [
        ("toolkits", "warning", "`heddle toolchain remove cuda-12.4`"),
        ("installer", "warning", "micromamba"),
        ("sandbox", "problem", "bubblewrap"),
    ]:
        assert any((found["check"], found["level"]) == (check, level) and fix in found["fix"] for found in faults)
