"""What the audit library counts, in programs that use the test-only libcuda. No daemon takes part."""

import os
import shutil
import struct
import subprocess

import pytest

from harness import ROOT
from harness.cards import build_driver, cuda_command

HEADER = struct.Struct("8xQIIII60s4x")
BUILT = ["a", "b", "c", "no_image"]
LINKED_LAUNCHES = 1 + 2 * 4 * 20000


def hash_name(name):
    value = 0xCBF29CE484222325
    for byte in name.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    """The old one lacks the name functions, has only the old hash table, and calls itself through the loader."""
    folder = tmp_path_factory.mktemp("drivers")
    for name, flags in (("new", ["-Wl,-Bsymbolic"]), ("old", ["-DOLD_DRIVER", "-Wl,--hash-style=sysv"])):
        (folder / name).mkdir()
        build_driver(folder / name / "libcuda.so.1", *flags)
    return folder


@pytest.fixture
def observe(drivers, tmp_path):
    """Run a script, and return every count and flag that is not 0."""
    shutil.copy(ROOT / "build/audit.so", tmp_path / "heddle-launches.so")
    counts, names = tmp_path / "heddle-launches.counts", sorted(BUILT, key=hash_name)

    def run(script, driver="new"):
        counts.write_bytes(bytes(HEADER.size + 48) + b"".join(struct.pack("QQ", hash_name(n), 0) for n in names))
        variables = {"LD_AUDIT": f"{tmp_path}/heddle-launches.so", "LD_LIBRARY_PATH": f"{drivers / driver}"}
        subprocess.run(["bash", "-ec", script], env=os.environ | variables, cwd=tmp_path, check=True)
        data, ids = counts.read_bytes(), ["unknown", "other", "prebuilt", *names]
        refused, used, incomplete, error, kernel, error_name = HEADER.unpack_from(data)
        entries = struct.iter_unpack("QQ", data[HEADER.size :])
        seen = {name: count for name, (_, count) in zip(ids, entries, strict=True)}
        refusals = refused and (refused, ids[kernel], error, error_name.rstrip(b"\0").decode())
        seen |= {"used": used, "incomplete": incomplete, "refused": refusals}
        return {name: value for name, value in seen.items() if value}

    return run


CONFIG = "(ctypes.c_uint * 14)(1, 1, 1, 1, 1, 1)"
CHANGED_GRAPH = """
graph = make('cuGraphCreate')
node = make('add_node', graph, KERNEL_NODE, function('a'))
child = make('add_node', graph, CHILD_NODE, capture('b', 'b'))
run = instantiate(graph)
launch_graph(run)  # a, b, b
driver.cuGraphExecKernelNodeSetParams(run, node, byref(function('c')))
launch_graph(run)  # c, b, b
driver.cuGraphNodeSetEnabled(run, node, 0)
driver.cuGraphExecChildGraphNodeSetParams(run, child, capture('a', 'x'))
launch_graph(run)  # a, x
driver.cuGraphNodeSetEnabled(run, node, 1)
driver.cuGraphExecNodeSetParams(run, node, (c_void_p * 32)(KERNEL_NODE, 0, function('x')))
launch_graph(run)  # x, a, x
"""
CASES = {
    "only-loads": ("driver.cuInit(); function('a'); driver.cuMemAllocHost_v2(1)", {}),
    "allocates": ("driver.cuMemAlloc_v2()", {"used": 1}),
    "copies": ("driver.cuMemcpyAsync_ptsz(1)", {"used": 1}),
    "fails-to-copy": ("driver.cuMemcpyAsync_ptsz(None)", {}),
    "dlsym": ("launch('a'); launch('a'); launch('b'); launch('x')", {"a": 2, "b": 1, "other": 1}),
    "entry-points": (
        "launch('a', through=entry_point('cuLaunchKernel')); launch('b', through=entry_point('cuLaunchKernel', 2));"
        "launch('c', through=entry_point('cuLaunchKernel', 0, driver.cuGetProcAddress));"
        "launch('x', through=entry_point('cuLaunchKernel', 0, entry_point('cuGetProcAddress')))",
        {"a": 1, "b": 1, "c": 1, "other": 1},
    ),
    "other-launches": (
        "launch('a', through=driver.cuLaunchCooperativeKernel); launch('a', through=driver.cuLaunchKernel_ptsz);"
        "launch('a', through=driver.cuLaunchCooperativeKernel_ptsz); driver.cuLaunchGrid(function('a'));"
        f"driver.cuLaunchKernelEx({CONFIG}, function('b'));"
        "two = (c_void_p * 14)(function('c')); two[7] = function('x');"
        "driver.cuLaunchCooperativeKernelMultiDevice(two, 2)",
        {"a": 4, "b": 1, "c": 1, "other": 1},
    ),
    "library-kernels": (
        "kernel = make('cuLibraryGetKernel', None, b'a'); launch(kernel); launch(make('cuKernelGetFunction', kernel))",
        {"a": 2},
    ),
    "refused": (
        "assert launch('b', 2048) == 1; launch('a', 2048); driver.cuLaunchKernelEx(None, None); launch_graph(None)",
        {"refused": (4, "b", 1, "CUDA_ERROR_INVALID_VALUE")},
    ),
    "no-image": ("function('no_image')", {"refused": (1, "no_image", 209, "")}),
    "library-probes-its-kernels": ("function('nccl_no_image')", {}),
    "captured": ("instantiate(capture('a')); launch('b')", {"b": 1}),
    "captured-stream-0": (
        "capture('a', stream=PER_THREAD_STREAM, through=driver.cuLaunchKernel_ptsz);"
        "capture('a', stream=PER_THREAD_STREAM, through=entry_point('cuLaunchKernel', 2));"
        "capture('b', stream=PER_THREAD_STREAM)",
        {"b": 1},
    ),
    "graph": (
        "run = instantiate(capture('a', 'a', 'x')); launch_graph(run); launch_graph(run);"
        "driver.cuGraphExecDestroy(run); launch_graph(instantiate(capture('b')))",
        {"a": 4, "b": 1, "other": 2, "used": 1},
    ),
    "updated-graph": (
        "run = instantiate(capture('a')); driver.cuGraphExecUpdate_v2(run, capture('b')); launch_graph(run)",
        {"b": 1, "used": 1},
    ),
    "changed-graph": (CHANGED_GRAPH, {"a": 3, "b": 4, "c": 1, "other": 3, "used": 1}),
    "conditional-node": (
        "graph = capture('a'); make('add_node', graph, CONDITIONAL_NODE, None); launch_graph(instantiate(graph))",
        {"a": 1, "used": 1, "incomplete": 1},
    ),
}


@pytest.mark.parametrize("driver", ["new", "old"])
@pytest.mark.parametrize("case", CASES)
def test_each_way_to_use_the_card_is_counted(observe, driver, case):
    code, expected = CASES[case]
    assert observe(cuda_command(code), driver) == expected


def test_a_handle_that_was_not_looked_up_by_name_needs_a_driver_that_names_it(observe):
    code = "launch(make('cuModuleEnumerateFunctions', 1, b'a')); launch(make('cuLibraryEnumerateKernels', 1, b'b'))"
    assert observe(cuda_command(code)) == {"a": 1, "b": 1}
    assert observe(cuda_command(code), "old") == {"unknown": 2}


def test_a_handle_that_is_given_out_again_counts_for_its_new_kernel(observe):
    code = "old = function('a'); launch(old); driver.cuModuleUnload(old)\n"
    code += "new = make('cuModuleEnumerateFunctions', 1, b'x'); assert new.value == old.value; launch(new)"
    assert observe(cuda_command(code)) == {"a": 1, "other": 1}


def test_more_handles_than_the_library_has_room_for_are_still_counted(observe):
    assert observe(cuda_command("for _ in range(140000): launch('a')")) == {"a": 140000}


def test_counts_outlive_a_killed_program(observe):
    killed = cuda_command("import os; launch('a'); os.kill(os.getpid(), 9)")
    assert observe(f"if {killed}; then false; fi; {cuda_command('launch(function(chr(97)))')}") == {"a": 2}


def test_a_step_may_put_its_own_audit_library_first(observe):
    build = "echo 'int la_version(int v) { return v; }' | gcc -shared -o own.so -xc -"
    assert observe(f"{build}; LD_AUDIT=$PWD/own.so:$LD_AUDIT {cuda_command('launch(chr(97))')}") == {"a": 1}


LINK = f"gcc -o app {ROOT}/tests/harness/cuda_linked.c -pthread -L$LD_LIBRARY_PATH -l:libcuda.so.1"
LARGE_TLS = "echo '__thread char large[100000];' | gcc -shared -fPIC -o libtls.so -xc -"
USES_TLS = "echo 'extern __thread char large[]; char get(void) { return *large; }' >get.c"


@pytest.mark.parametrize(
    "build",
    [
        f"{LINK} -Wl,-z,lazy",
        f"{LINK} -Wl,-z,now -no-pie",
        f"{LINK} -fno-plt",
        f"{LINK} -fsanitize=address",
        f"{LINK} -fsanitize=leak",
        f"{LINK} -fsanitize=thread",
        f"{LARGE_TLS}; {USES_TLS}; {LINK} get.c ./libtls.so",
    ],
    ids=["lazy", "now", "no-plt", "asan", "lsan", "tsan", "large-tls"],
)
def test_a_linked_program_starts_and_no_launch_of_its_threads_and_children_is_lost(observe, build):
    # Older sanitizers crash now and then when addresses are random.
    assert observe(f"{build}; setarch -R ./app") == {"a": LINKED_LAUNCHES}


def test_the_library_needs_nothing_from_the_c_library():
    dynamic = subprocess.check_output(["readelf", "--dynamic", "--dyn-syms", ROOT / "build/audit.so"], text=True)
    assert "la_objopen" in dynamic
    assert "NEEDED" not in dynamic
    assert dynamic.count(" UND ") == 1
