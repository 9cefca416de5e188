"""From a slowdown to its samples, and to its benchmark over commits."""

from harness.benchmarks import benchmark_files
from harness.cards import H100

NAME = "blur<float>/<b>1024"


def test_a_slowdown_shows_its_samples_and_its_history(machine, admin, daemon, repository):
    machine.add(H100 | {"sm_mhz": 1980, "memory_mhz": 2619, "percent": 0})
    repository.commit(benchmark_files("first", {NAME: 2, "sum": 1, "scan": 0.04, "fft": 30}))
    daemon.add_project("app", repository)
    first = daemon.build("app")
    repository.commit(benchmark_files("second", {NAME: 2.2, "sum": 1, "scan": 0.03, "sort": 5}), "Widen the blur")
    bad = daemon.build("app")

    admin.open(f"builds/{bad['id']}/compare")
    admin.see("td .badge", "slower +10.0%")
    assert admin.texts("td[data-title=Benchmark]") == [NAME, "fft", "scan", "sort", "sum"]
    assert admin.texts("td[data-title=Head]")[0] == "2.20 ms"
    dots = """const dots = document.querySelectorAll(`tbody tr:first-child circle.${arguments[0]}`);
        return [...dots].map(dot => dot.getBoundingClientRect().x)"""
    base, head = admin.run(dots, "base"), admin.run(dots, "head")
    assert (len(base), len(head)) == (8, 8)
    assert max(base) + 100 < min(head)
    admin.resize(360)
    assert admin.run("return document.documentElement.scrollWidth") <= 360

    admin.open(f"cells/{first['cells'][0]['id']}")
    admin.click(".tabs a", "Benchmarks (4)")
    admin.see(".banner", "no earlier commit")
    assert admin.texts("td .badge") == 4 * ["·measured"]

    admin.open("regressions/1")
    admin.see("td .badge", "slower +10.0%")
    assert admin.texts("td[data-title=Benchmark]") == [NAME]
    admin.click("td a", NAME)
    admin.see(".plot h2", "NVIDIA H100 GPU-0-0, driver 580.1")
    older, newer = admin.texts(".plot title")
    assert older.endswith(": 2.00 ms")
    assert "Widen the blur: slower by 10.0%" in newer
