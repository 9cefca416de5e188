"""Each page says only what is true, also after re-runs, errors and changes of settings."""

from harness.forges import Hooked, push
from harness.history import MISSING_HEADER, fault
from harness.repository import script_recipe

TWO_CELLS = "matrix: {cuda: none, vars: {std: [17, 20]}}"


def home_state(browser):
    browser.open("")
    return browser.see("article.project .badge").text.split()[-1]


def test_home_the_badge_and_the_support_table_agree(mounted, admin, daemon, repository):
    hooked = Hooked(daemon, repository)

    def send(files):
        return hooked.wait(hooked.send("push", push(repository.commit(files))))

    def standing():
        (branch,) = hooked.list("branches")
        return home_state(admin), hooked.badge(), branch["state"], daemon.get("projects/p/support")["status"]["state"]

    more = "paths: ['**', '!docs']\nmatrix: {sm: [80, 90]}\ntiers: {quick: {cells: [{sm: 80}]}}"
    broken = f'[ "$CUDAARCHS" != "${{CUDAARCHS#90}}" -a ! -e {mounted}/mended ]'
    first = send({".heddle.yml": script_recipe(fault(MISSING_HEADER, broken), more)})
    carried = send({"docs/a": ""})
    assert carried["carried_from"] == first["id"]
    assert standing() == ("failed", "failing", "failed", "failed")

    (mounted / "mended").touch()
    daemon.rerun(f"cells/{first['cells'][1]['id']}")
    assert standing() == ("passed", "passing", "passed", "passed")
    assert carried["commit"][:7] in admin.see("article.project").text
    assert not any(entry["earlier"] for entry in daemon.get("projects/p/support")["entries"])

    repository.commit({"a": ""})
    daemon.build("p", tier="quick")
    admin.open("projects/p/support")
    assert first["commit"][:7] in admin.see("a.tile", "†").get_attribute("aria-label")
    assert len(admin.texts(".tile sup")) == 1

    bad = send({".heddle.yml": "biuld: make"})
    assert standing() == ("error", "unknown", "error", "error")
    assert bad["commit"][:7] in admin.see("article.project", "biuld").text
    admin.open("projects/p/support")
    admin.see(".banner", "gave no verdict")
    assert len(admin.texts(".tile sup")) == 2
