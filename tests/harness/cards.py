"""A machine with cards that do not exist, behind the NVML of nvml.c and the libcuda of cuda.c."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, wait_for

H100 = {"model": "NVIDIA H100", "sm": 90, "gib": 80}
A100 = {"model": "NVIDIA A100", "sm": 80, "gib": 40}
# In a step: the device file of its first card.
CARD = "$(ls /dev/nvidia[0-9] | head -1)"
# A value of `processes`: a large job, with a pid that no process can have.
JOB = "9999999:C:20000:100"
# Stays on the card until the test says `go`.
HOLD = f"echo held=1 >> {CARD}; until grep -q go= {CARD}; do sleep 0.05; done"
CUDA_CALLS = Path(__file__).with_name("cuda_calls.py")
# The least that a gpu_test must do to meet `require`.
ALLOCATE = "python3 -ISc \"import ctypes; ctypes.CDLL('libcuda.so.1').cuMemAlloc_v2()\""


def build_driver(path, *flags):
    sources = [Path(__file__).with_name(name) for name in ("cuda.c", "cuda_launches.c")]
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", *flags, "-o", path, *sources], check=True)


def build_library(folder):
    source = Path(__file__).with_name("nvml.c")
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", folder / "libnvidia-ml.so.1", source], check=True)
    build_driver(folder / "cuda.so", "-Wl,-Bsymbolic")
    return folder


def cuda_command(code):
    """A command that runs this Python with the functions of cuda_calls.py."""
    return shlex.join(["python3", "-ISc", f"{CUDA_CALLS.read_text()}\n{code}"])


def gpu_recipe(gpu_test, allocates=True, **more):
    """By default, of one cell that compiles nothing, and whose gpu_test starts with an allocation."""
    step = gpu_test if isinstance(gpu_test, dict) else {"run": gpu_test}
    step = step | {"run": f"{ALLOCATE}\n{step['run']}"} if allocates else step
    return {".heddle.yml": json.dumps({"verify": False, "build": "true", "gpu_test": step, **more})}


def copy_example(repository, architectures):
    """Copy examples/histogram, and return its recipe for these architectures and the default toolchain."""
    ignored = shutil.ignore_patterns("build", ".git")
    shutil.copytree(ROOT / "examples/histogram", repository, dirs_exist_ok=True, ignore=ignored)
    recipe = (repository.path / ".heddle.yml").read_text().replace(" -G Ninja", "")
    return f"matrix: {json.dumps({'sm': architectures})}\n" + recipe[recipe.index("build:") :]


def step_of(cell, name="gpu_test"):
    return next(step for step in cell["steps"] if step["name"] == name)


def run_cell(heddle, repository, gpu_test, status=0, **more):
    repository.write(gpu_recipe(gpu_test, **more))
    return heddle.json("run", repository, status=status)["cells"][0]


def start_build(daemon, repository, gpu_test, **more):
    repository.commit(gpu_recipe(gpu_test, **more))
    daemon.add_project("p", repository)
    return daemon.trigger("p")


class Machine:
    def __init__(self, root, library):
        self.root, self.count = root, 0
        self.locks = root / "locks"
        self.environment = {
            "LD_LIBRARY_PATH": f"{root}/lib:{library}",
            "HEDDLE_DRIVER_ROOT": str(root),
            "HEDDLE_GPU_LOCKS": str(self.locks),
        }
        self.locks.mkdir(parents=True)
        (root / "lib").mkdir()
        shutil.copy(library / "cuda.so", root / "lib/libcuda.so.1")
        for name in ("dev/nvidiactl", "dev/nvidia-uvm"):
            self.append(name, "")
        for module in ("nvidia", "nvidia_uvm"):
            self.append(f"sys/module/{module}/initstate", "live\n")
        self.set_driver(version="580.1", cuda=13000)

    def append(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with open(self.root / name, "a") as file:
            file.write(text)

    def set_driver(self, **values):
        self.append("driver", "".join(f"{key}={value}\n" for key, value in values.items()))

    def set(self, index, **values):
        self.append(f"dev/nvidia{7 - index}", "".join(f"{key}={value}\n" for key, value in values.items()))

    def add(self, *cards):
        for card in cards:
            self.set(self.count, **card)
            for instance in range(1, card.get("instances", 0) + 1):
                for number, level in ((10 * instance, ""), (10 * instance + 1, "/ci0")):
                    self.append(f"dev/nvidia-caps/nvidia-cap{number}", "")
                    line = f"gpu{7 - self.count}/gi{instance}{level}/access {number}\n"
                    self.append("proc/driver/nvidia-caps/mig-minors", line)
            self.count += 1
        self.set_driver(count=self.count)

    def written(self, index, key):
        """The values that steps have written to the card under this key."""
        lines = (self.root / f"dev/nvidia{7 - index}").read_text().splitlines()
        return [line.removeprefix(f"{key}=") for line in lines if line.startswith(f"{key}=")]

    def wait_until_held(self, index):
        wait_for(lambda: self.written(index, "held"), f"a step on card {index}")
