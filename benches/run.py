"""Runs benchmark suites. A suite is a module with CASES, and optionally a CHART, TIMING_OPTIONS,
and how many of its worst and best rows are SHOWN. A suite with another table layout defines
run_suite(pattern, write) instead."""

import argparse
import importlib
import re

import report
from harness import measure_case

SUITES = [
    "jobs",
    "more_jobs",
    "splitting",
    "new_splitters",
    "scoring",
    "scoring_peers",
    "drivers",
    "shortcuts",
    "comparing",
    "sweep",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    only = parser.add_mutually_exclusive_group()
    only.add_argument("-k", default="", help="run the cases whose 'name rows' match this regex")
    only.add_argument("--write", action="store_true", help="update docs/performance.md")
    arguments = parser.parse_args()
    for name in arguments.suites:
        suite = importlib.import_module(name)
        if hasattr(suite, "run_suite"):
            suite.run_suite(arguments.k, arguments.write)
            continue
        print(f"\n{suite.__doc__}\n\n{report.HEADER}")
        results = []
        for case in suite.CASES:
            if re.search(arguments.k, f"{case.name} {case.rows}"):
                results.append(measure_case(case, **getattr(suite, "TIMING_OPTIONS", {})))
                print(report.format_row(results[-1]), flush=True)
        if arguments.write:
            write = report.write_extremes if hasattr(suite, "SHOWN") else report.write_table
            write(name, results, *getattr(suite, "SHOWN", ()))
            if hasattr(suite, "CHART"):
                title, is_shown = suite.CHART
                speedups = [(each.case.name, each.ratio) for each in results if is_shown(each.case)]
                report.write_chart(name, title, speedups)


if __name__ == "__main__":
    main()
