"""A cell's page says what its kernels cost and, against the test-only libcuda, which of them ran."""

from harness.cards import H100, cuda_command, gpu_recipe
from harness.kernel_sources import SPILLING

SOURCE = """
extern "C" __global__ void fill() {}
template <int N> __global__ void blur(float *) {}
template __global__ void blur<64>(float *);
"""


def test_it_lists_the_kernels_that_did_not_run(machine, admin, daemon, repository):
    machine.add(H100)
    recipe = gpu_recipe(cuda_command("launch('fill'); launch('fill')"), build="nvcc $NVCC_GENCODE -fatbin k.cu")
    repository.commit({"k.cu": SOURCE} | recipe)
    daemon.add_project("app", repository)
    [cell] = daemon.build("app")["cells"]

    admin.open(f"cells/{cell['id']}")
    admin.click(".facts a", "1 of 2 kernels ran")
    admin.see("p", "This one did not run")
    assert admin.texts("td code") == ["blur<64>(float*)"]
    admin.click("a", "Show all kernels")
    admin.see("td code", "fill")
    assert admin.texts("td[data-title=Launches]") == ["0", "2"]


def test_it_lists_the_worst_kernel_first_and_searches(admin, daemon, repository):
    recipe = "matrix: {sm: 90}\nbuild: nvcc $NVCC_GENCODE -fatbin k.cu"
    repository.commit({"k.cu": SOURCE + SPILLING, ".heddle.yml": recipe})
    daemon.add_project("app", repository)
    [cell] = daemon.build("app")["cells"]

    admin.open(f"cells/{cell['id']}?tab=kernels")
    admin.see("td code", "fill")
    assert admin.texts("td code") == ["heavy", "blur<64>(float*)", "fill"]
    spills = admin.texts("td[data-title=Spills]")
    assert int(spills[0]) > 0
    assert spills[1:] == ["0", "0"]
    admin.type("search", "BLUR 64\n")
    admin.wait(lambda: admin.texts("td code") == ["blur<64>(float*)"], "only the kernel that matches")
