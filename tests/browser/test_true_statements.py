"""Each page says only what is true, also after re-runs, errors and changes of settings."""

from harness.forges import Hooked, push
from harness.history import MISSING_HEADER, ONLY_20, Story, fault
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


def causes_by_section(browser):
    script = """return [...document.querySelectorAll('section')].map(
        section => [...section.querySelectorAll('h2, .cause h3')].map(title => title.textContent).join(': '))"""
    return browser.run(script)


def test_a_cause_is_said_to_strike_only_where_it_does(admin, daemon, repository):
    story = Story(daemon, repository, TWO_CELLS + "\ntiers: {quick: {cells: [{std: 20}]}}")
    green = story.build()
    repository.git("checkout", "--quiet", "-b", "topic")
    story.commit(fault(MISSING_HEADER, ONLY_20))
    story.build("topic", tier="quick")
    admin.open("regressions/1")
    admin.see(".cause h3", "in the cells that were built (seen only with std = 20)")

    one = story.build("topic")
    again = daemon.rerun(f"cells/{one['cells'][1]['id']}")
    admin.open(f"builds/{again['id']}")
    admin.see(".cause h3", "where std = 20")

    story.commit(fault(MISSING_HEADER))
    both = story.build("topic")
    admin.open(f"builds/{both['id']}/compare")
    admin.see(".cause")
    still = "Still failing: missing-header where std = 20"
    assert causes_by_section(admin) == ["New: missing-header where std = 17", still]
    admin.open(f"builds/{one['id']}/compare?base={both['id']}")
    admin.see(".cause")
    assert causes_by_section(admin) == ["Fixed: missing-header where std = 17", still]

    admin.open(f"builds/{green['id']}/compare?base={story.build(tier='nightyl')['id']}")
    admin.see(".empty", "Nothing to compare")
    admin.see(".banner", "no result for 2 cells")
