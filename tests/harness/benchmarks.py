"""Projects whose benchmark reports the times that their build wrote down."""

import json

from harness.cards import CARD

# Each line of times.txt is a name and its milliseconds. Each process writes its side to the card.
REPORT = f"""echo side=$(cat built/side) >> {CARD}
awk -v noise=$RANDOM 'BEGIN {{ printf "{{\\"context\\": {{}}, \\"benchmarks\\": [" }}
    {{ printf "%s{{\\"name\\": \\"%s\\", \\"run_name\\": \\"%s\\", \\"run_type\\": \\"iteration\\", ", comma, $1, $1
      comma = ","; printf "\\"real_time\\": %f, \\"time_unit\\": \\"ms\\"}}", $2 * (1 + noise / 1e8) }}
    END {{ print "]}}" }}' built/times.txt > b.json"""


def benchmark_files(side, times, before="", step=None, **more):
    """`before` is a script that each process runs first."""
    benchmark = {"run": f"{before}\n{REPORT}", "reports": ["b.json"]} | (step or {})
    recipe = {"matrix": {"sm": 90}, "verify": False, "build": "mkdir built; cp side times.txt built"}
    return {
        ".heddle.yml": json.dumps(recipe | {"benchmark": benchmark} | more),
        "side": side,
        "times.txt": "".join(f"{name} {time}\n" for name, time in times.items()),
    }


def verdicts(benchmarks):
    return {result["name"]: result["verdict"] for result in benchmarks["results"]}
