"""The page of cards and toolchains, against the test-only NVML."""

import shutil
import subprocess

from harness.cards import A100, H100, HOLD, gpu_recipe


def test_it_shows_what_each_toolkit_can_target(heddle, machine, admin):
    machine.add(H100, A100)
    heddle.need("cuda-12.9")
    admin.open("machines")
    admin.see("[aria-label='cuda-12.9 can target sm_60']")
    admin.see("td", "gcc-12")


def test_a_lease_leads_to_the_cell_that_holds_it(machine, admin, daemon, repository):
    machine.add(H100, A100)
    admin.open("machines")
    admin.see("td", "NVIDIA H100")
    assert admin.texts("[aria-label=Cards] .badge") == ["✓free"] * 2
    repository.commit(gpu_recipe(HOLD))
    daemon.add_project("app", repository)
    daemon.trigger("app")
    admin.see(".badge", "leased")
    admin.click("td a", "Cell")
    admin.see("h1 .badge", "running")


def test_a_busy_card_names_its_process_as_text(machine, admin, tmp_path):
    with subprocess.Popen([shutil.copy("/bin/cat", tmp_path / "<b>train")], stdin=subprocess.PIPE) as job:
        machine.add(H100 | {"processes": f"{job.pid}:C:9000:90"})
        admin.open("machines")
        admin.see("td", f"<b>train (pid {job.pid}) is using it")
