"""A project whose test step hands in a JUnit report that lies outside its commits."""

from harness.repository import script_recipe

BODIES = {"passed": "", "failed": '<failure message="wrong sum"/>', "skipped": '<skipped message="no card"/>'}


def write_report(path, cases):
    """`cases` are each a name, a state and milliseconds."""
    lines = [f'<testcase name="{name}" time="{ms / 1000}">{BODIES[state]}</testcase>' for name, state, ms in cases]
    path.write_text("\n".join(["<testsuite>", *lines, "</testsuite>"]))


def report_recipe(path, more=""):
    return script_recipe("true", f"{more}\ntest: {{run: cp {path} report.xml, reports: [report.xml]}}")


def list_all(daemon, path):
    """The items of every page. `path` has a query."""
    page = daemon.get(path)
    items = page["items"]
    while page["next"]:
        page = daemon.get(f"{path}&cursor={page['next']}")
        items += page["items"]
    return items
