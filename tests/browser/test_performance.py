"""From a performance regression to its kernel, and accepting it."""

from harness.figures import SPILLS, kernels, kernels_recipe


def test_a_regression_leads_to_its_kernel_and_can_be_accepted(admin, daemon, repository):
    repository.commit(kernels_recipe("{cuda: [13.0], sm: [80, 90]}") | kernels())
    daemon.add_project("app", repository)
    daemon.build("app")
    repository.commit({}, "Mend the docs")
    same = daemon.build("app")
    repository.commit(kernels(f"__CUDA_ARCH__ >= 900 ? {SPILLS} : 4"), "Keep more values")
    bad = daemon.build("app")

    admin.open(f"builds/{same['id']}/compare")
    admin.see("section p", "No machine code changed.")
    admin.open(f"builds/{bad['id']}/compare")
    admin.see("td .badge", "spills 0 →")
    admin.open("regressions")
    admin.click("td a", "spills where sm = 90")
    admin.click("td a", "blur(float volatile*)")
    admin.see("h2", "Across the build")
    without, spilled = admin.texts("td[data-title=Spills]")
    assert (without, spilled[0]) == ("0 B", "!")
    admin.see(".plot h2", "Spills")
    points = admin.texts("svg[aria-label=Spills] title")
    assert [point.partition(" ")[2] for point in points[1:]] == [
        "Mend the docs: 0 B",
        f"Keep more values: {spilled[1:]}",
    ]
    admin.resize(360)
    assert admin.run("return document.documentElement.scrollWidth") <= 360

    admin.click("td a", "sm 80")
    admin.click("td a", "tile<2>")
    admin.see("h1", "tile<2>(float*)")
    assert admin.value("plot").endswith("sm 80")

    admin.open("regressions/1")
    admin.click("button", "Accept")
    admin.see(".timeline", "Accepted by admin")
    assert admin.texts("h1 .badge") == ["✓accepted"]
