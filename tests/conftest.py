import os

import pytest

from harness.cards import Machine, build_library
from harness.daemon import Daemon
from harness.daemon_helpers import Gate
from harness.images import Registry, shell_layer
from harness.manual import Terminal
from harness.program import Heddle
from harness.reclassify import assert_reclassify_changes_nothing, assert_runs_reclassify_unchanged, keep_run_databases
from harness.repository import Repository
from harness.toolchains import install_fallbacks


@pytest.fixture(scope="session", autouse=True)
def default_toolkit(tmp_path_factory):
    """The newest that any test needs, so that no later install changes the default under a test that is running."""
    heddle = Heddle(tmp_path_factory.mktemp("home"))
    # A machine with a card may have no network, and any toolkit does for its tests.
    names = [item["name"] for item in heddle.json("toolchain", "list")["items"]]
    if "HEDDLE_TEST_GPU" not in os.environ or not any(name.startswith("cuda-") for name in names):
        heddle.need("cuda-13.0")
        install_fallbacks(heddle, heddle.home)


@pytest.fixture
def heddle(tmp_path, tmp_path_factory):
    heddle = Heddle(tmp_path / "home")
    with keep_run_databases(heddle.home, tmp_path_factory.mktemp("run-databases")):
        yield heddle
    assert_runs_reclassify_unchanged(heddle)


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "project")


@pytest.fixture
def terminal(heddle, repository):
    return Terminal(heddle, repository)


@pytest.fixture
def serve(heddle):
    """Start a daemon with these arguments, after the test has configured `heddle`."""
    daemons = []

    def start(*arguments):
        daemons.append(Daemon(heddle, *arguments))
        return daemons[-1]

    yield start
    try:
        for started in daemons:
            if started.process.poll() is None:
                assert_reclassify_changes_nothing(started)
    finally:
        for started in daemons:
            started.stop()


@pytest.fixture
def daemon(serve):
    return serve()


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as started:
        yield started


@pytest.fixture(scope="session")
def private_registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("private-registry"), login=True) as started:
        yield started


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """A layer in which a cell with `cuda: none` can run a script."""
    return shell_layer(tmp_path_factory.mktemp("layer"))


# Ask for those below before `daemon`, since they change what it starts with.


@pytest.fixture
def gate(heddle, tmp_path, tmp_path_factory):
    """Its folder is new, but has one path for all tests of a process: with other mounts, Heddle tries nvcc again."""
    gate = Gate(tmp_path_factory.getbasetemp() / "gate")
    heddle.configure(gate.setting)
    yield gate
    gate.folder.rename(tmp_path / "gate")


@pytest.fixture
def mounted(gate):
    """A folder that steps can read."""
    return gate.folder


@pytest.fixture(scope="session")
def nvml(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def machine(heddle, nvml, tmp_path):
    """It has no cards until the test adds some."""
    machine = Machine(tmp_path / "machine", nvml)
    heddle.environment |= machine.environment
    return machine
