"""A build that `paths` skipped shows the results of the build whose verdict it carries."""

from harness.forges import Hooked, push
from harness.history import MISSING_HEADER, ONLY_20, fault
from harness.repository import script_recipe


def test_a_carried_build_names_its_source_and_can_be_built(admin, daemon, repository):
    hooked = Hooked(daemon, repository)
    recipe = script_recipe(fault(MISSING_HEADER, ONLY_20), "paths: ['**', '!docs']\nmatrix: {vars: {std: [17, 20]}}")
    for files, message in ({".heddle.yml": recipe}, "Trace each kernel"), ({"docs/a": ""}, "Describe tracing"):
        hooked.wait(hooked.send("push", push(repository.commit(files, message))))

    admin.open("builds/2")
    admin.see("p.banner", "the verdict of build 1 stands")
    admin.see("article.cause", "nvToolsExt.h")
    admin.click("button", "Build anyway")
    admin.see("main", "re-run of #2")
