"""The page of cards and toolchains, against the test-only NVML."""

import shutil
import subprocess

from harness.cards import A100, CARD, H100, HOLD, cuda_command, gpu_recipe

NO_IMAGE = "CUDA error: no kernel image is available for execution on the device"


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


def test_what_ran_on_a_card_and_a_change_of_driver_are_drawn(machine, admin, daemon, repository):
    machine.add(H100)
    step = cuda_command("launch('fill')") + f"\n! grep -q broken= {CARD} || {{ echo '{NO_IMAGE}'; exit 1; }}"
    build = "nvcc $NVCC_GENCODE -fatbin k.cu"
    recipe = gpu_recipe(step, matrix={"sm": [80, 90, 100]}, build=build, verify=True)
    repository.commit({"k.cu": 'extern "C" __global__ void fill() {}'} | recipe)
    daemon.add_project("app", repository, auto_bisect=False)
    admin.open(f"builds/{daemon.build('app')['id']}")
    admin.see(".tile")
    assert admin.texts(".tile") == ["◐ran-jit", "●ran", "✓compiled"]
    admin.click(".tile", "ran-jit")
    admin.see(".facts", "ran on a card, through its PTX")
    admin.see(".facts", "NVIDIA H100, driver 580.1")
    admin.open("projects/app/support")
    admin.see(".legend", "1 ran-jit")

    daemon.stop()
    machine.set_driver(version="590.2")
    machine.set(0, broken=1)
    daemon.start()
    admin.allow_complaint("net::ERR")
    [cause] = daemon.build("app")["causes"]
    admin.open(f"regressions/{cause['regression']}")
    admin.see(".facts", "the environment changed")
    assert "590.2" in admin.see("[aria-label='What changed'] tr", "580.1").text
    admin.open("machines")
    admin.see("p", "Driver 590.2")
