"""A cell's page says what a step that passed could not do."""

import pytest

from harness.namespaces import refuse_inner_namespace


@pytest.fixture
def heddle(heddle):
    return refuse_inner_namespace(heddle)


def test_a_compile_that_was_not_isolated_is_named_with_the_fix(browser, repository, build):
    repository.write({"plain.cu": "__global__ void kernel() {}\nint main() {}\n"})
    [cell] = build("build: nvcc $NVCC_GENCODE --run plain.cu")["cells"]
    browser.open(f"cells/{cell['id']}")
    browser.see("p.banner", "plain.cu is not cached")
    browser.see("p.banner", "call nvcc without --run")
