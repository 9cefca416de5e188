"""A real Slurm cluster of two nodes, in a network namespace that has only loopback.

Each node has its own processes and /var/tmp, and cards behind the NVML of nvml.c. It cannot see `hidden`, where the
tests keep the daemon's home and the repositories, and can only read the shared toolchains.
"""

import contextlib
import ctypes
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

from harness import PROGRAM, wait_for
from harness.cards import A100, H100, Machine, build_library
from harness.processes import descendants, signal_each
from harness.program import SHARED_TOOLCHAINS

PROGRAMS = ("slurmctld", "slurmd", "srun", "squeue", "scancel", "sinfo", "scontrol", "munged", "mungekey", "ip")
SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
NODES = {"n1": ("h100", [H100, H100]), "n2": ("a100", [A100])}
H100_POOL = {"gres": "h100", "model": "NVIDIA H100", "sm": 90, "memory": "80G", "count": 2}
A100_POOL = {"gres": "a100", "model": "NVIDIA A100", "sm": 80, "memory": "40G"}

SETTINGS = """
ClusterName=heddle
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge/socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/%n/spool
SlurmctldPidFile={root}/controller.pid
SlurmdPidFile={root}/%n/pid
PlugStackConfig=/dev/null
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=10
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=4
KillWait=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
GresTypes=gpu
NodeName=DEFAULT CPUs=2 RealMemory=8000
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=6821 Features=one Gres=gpu:h100:2
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=6822 Features=two Gres=gpu:a100:1
PartitionName=ci Nodes=n1,n2 Default=YES
PartitionName=urgent Nodes=n1,n2 PriorityTier=2 PreemptMode=OFF
"""

NODE_START = """
mount -t tmpfs tmpfs {hidden}
mount --bind -o ro {toolchains} {toolchains}
mount --bind {own}/driver {root}/driver
mount --bind {own}/tmp /var/tmp
# As on machines that were installed one after the other, these have other inodes and change times.
for file in /etc/ld.so.cache $(realpath /usr/bin/as); do
  cp -p $file {own}/
  mount --bind {own}/$(basename $file) $file
done
slurmd -D -N {name} &
wait
"""


def explain_unavailable():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]:
        return f"{', '.join(missing)} not installed; run `make deps`"
    if os.geteuid() != 0:
        return "starting Slurm's daemons needs root"
    return None


# The marks of tests that share one cluster.
SHARING = [
    pytest.mark.xdist_group("slurm"),
    pytest.mark.skipif(explain_unavailable() is not None, reason=f"no Slurm cluster: {explain_unavailable()}"),
]


def nodes_in(log):
    return re.findall(r"^heddle: on node (\w+) ", log, re.MULTILINE)


def run_cells(heddle, repository, recipe, *arguments, status=0, **options):
    repository.write({".heddle.yml": recipe if isinstance(recipe, str) else json.dumps(recipe)})
    return heddle.json("run", repository, *arguments, status=status, **options)["cells"]


class Cluster:
    def __init__(self, root):
        self.root, self.hidden, self.processes = root, root / "hidden", {}
        self.environment = {"PATH": SEARCH_PATH, "SLURM_CONF": str(root / "slurm.conf")}
        for name in ("hidden", "munge", "state", "driver", "bin"):
            (root / name).mkdir()
        SHARED_TOOLCHAINS.mkdir(parents=True, exist_ok=True)
        library = build_library(root)
        self.machines = {name: Machine(root / name / "driver", library) for name in NODES}
        self.driver = Machine(root / "driver", library).environment
        self._write_settings()

    def _write_settings(self):
        resources = ""
        for name, (kind, cards) in NODES.items():
            (self.root / name / "tmp").mkdir()
            self.machines[name].add(*cards)
            for index in range(len(cards)):
                # Slurm wants a device for each card, and these are /dev/null under another name.
                os.mknod(self.root / name / f"card{index}", 0o20600, os.stat(os.devnull).st_rdev)
                resources += f"NodeName={name} Name=gpu Type={kind} File={self.root / name}/card{index}\n"
        (self.root / "gres.conf").write_text(resources)
        (self.root / "slurm.conf").write_text(SETTINGS.format(root=self.root, host=socket.gethostname().split(".")[0]))

    def _spawn(self, name, *command, **options):
        with open(self.root / f"{name}.log", "a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
            line = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
            self.processes[name] = subprocess.Popen(line, env=self.environment, start_new_session=True, **options)
        return self.processes[name]

    def _end(self, name, number=signal.SIGKILL):
        process = self.processes.pop(name)
        signal_each([process.pid, *descendants(process.pid)], number)
        process.communicate()

    def start(self):
        # Slurm finds no address while 127.0.0.1 is the only one.
        script = "ip link set lo up; ip address add 127.0.0.2/8 dev lo; echo ready; exec sleep infinity"
        network = self._spawn("network", "unshare", "--net", "sh", "-ec", script, stdout=subprocess.PIPE)
        assert network.stdout.readline() == b"ready\n", (self.root / "network.log").read_text()
        self.enter = ["nsenter", f"--net=/proc/{network.pid}/ns/net"]
        for name in ("srun", "squeue", "scancel"):
            real = shutil.which(name, path=SEARCH_PATH)
            (self.root / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join([*self.enter, real])} "$@"\n')
            (self.root / "bin" / name).chmod(0o755)

        munge = self.root / "munge"
        self.run("mungekey", "--create", f"--keyfile={munge}/key")
        files = [f"--{name}={munge}/{name.split('-')[0]}" for name in ("socket", "key-file", "pid-file", "seed-file")]
        # pytest's folders are private, which munged takes for a mistake.
        self._spawn("munge", *self.enter, "munged", "--foreground", "--force", "--origin=127.0.0.1", *files)
        wait_for((munge / "socket").exists, "munged")
        self.mend()

    def stop(self):
        for name in reversed(list(self.processes)):
            self._end(name)

    def mend(self):
        """Start whatever is not running, end the tests' own jobs, and wait until both nodes are idle."""
        for name in [name for name in self.processes if name.startswith("job-")]:
            self._end(name, signal.SIGTERM)
        if "controller" not in self.processes:
            self.start_controller()
        for name in NODES.keys() - self.processes.keys():
            self._start_node(name)
            self.run("scontrol", "update", f"nodename={name}", "state=resume")
        wait_for(self._is_idle, "idle nodes")

    def _is_idle(self):
        for name, process in self.processes.items():
            assert process.poll() is None, (self.root / f"{name}.log").read_text()
        return self.run("sinfo", "-hNp", "ci", "-o", "%t").split() == ["idle", "idle"]

    def start_controller(self):
        self._spawn("controller", *self.enter, "slurmctld", "-D")

    def stop_controller(self):
        self._end("controller", signal.SIGTERM)

    def _start_node(self, name):
        paths = {"root": self.root, "own": self.root / name, "hidden": self.hidden, "toolchains": SHARED_TOOLCHAINS}
        script = NODE_START.format(name=name, **{key: shlex.quote(str(path)) for key, path in paths.items()})
        self._spawn(name, *self.enter, "unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", script)

    def kill_node(self, name):
        """The controller knows before Heddle can ask it, as it would by itself after SlurmdTimeout."""
        self.freeze_node(name)
        self.run("scontrol", "update", f"nodename={name}", "state=down", "reason=killed")
        self._end(name)

    def freeze_node(self, name):
        """As a power cut looks from outside: no connection is closed. Returns what thaws it."""
        frozen = descendants(self.processes[name].pid)
        signal_each(frozen, signal.SIGSTOP)
        return lambda: signal_each(reversed(frozen), signal.SIGCONT)

    def run(self, *command):
        return subprocess.run([*self.enter, *command], env=self.environment, capture_output=True, text=True).stdout

    @contextlib.contextmanager
    def network(self):
        """Puts this thread, and the programs that it starts, on the nodes' loopback."""
        setns = ctypes.CDLL(None).setns
        with open("/proc/thread-self/ns/net") as own, open(f"/proc/{self.processes['network'].pid}/ns/net") as nodes:
            assert setns(nodes.fileno(), 0) == 0
            try:
                yield
            finally:
                assert setns(own.fileno(), 0) == 0

    def occupy(self, node, *options):
        """Start a job on the node that is not Heddle's. Returns what frees it."""
        name = f"job-{node}"
        options = [*options, f"--nodelist={node}", f"--job-name={name}", "--chdir=/"]
        self._spawn(name, *self.enter, "srun", *options, "sleep", "infinity")
        wait_for(lambda: self.run("squeue", "-ht", "running", "-n", name), f"a job on {node}")
        return lambda: self._end(name, signal.SIGTERM)

    def jobs(self, states="pending,running"):
        """The ids of Heddle's jobs."""
        lines = self.run("squeue", "--noheader", f"--states={states}", "--format=%i %j").splitlines()
        return [line.split()[0] for line in lines if " heddle-" in line]

    def folder(self, node):
        """What Heddle keeps on the node."""
        return self.root / node / "tmp/heddle-0"

    def wait_until_tidy(self, *nodes):
        """A job removes its folder after it has given its verdict."""
        for node in nodes:
            wait_for(lambda node=node: not list(self.folder(node).glob("work/*/*")), f"{node} to tidy up")

    def connect(self, heddle, pools, **settings):
        """Configure it with these pools, and by default no slot of its own."""
        heddle.environment["PATH"] = f"{self.root / 'bin'}:{os.environ['PATH']}"
        heddle.environment["SLURM_CONF"] = self.environment["SLURM_CONF"]
        usual = {"program": str(PROGRAM), "toolchains": str(SHARED_TOOLCHAINS), "cores": 1, "env": self.driver}
        pools = {name: usual | pool for name, pool in pools.items()}
        settings = {"slots": 0, "limits": {"memory": "2G"}, "pools": pools, **settings}
        heddle.configure("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
