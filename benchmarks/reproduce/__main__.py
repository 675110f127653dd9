"""Rerun the experiments of the RLCI and CANM papers and write their page. An interrupted run resumes."""

import argparse
import sys
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from .experiments import run_graphs, run_pairs
from .graph_cases import graph_cases
from .graph_methods import GRAPH_METHODS
from .page import PACKAGES, write_page
from .pair_cases import real_pairs
from .pair_methods import PAIR_METHODS
from .plan import FULL, QUICK
from .store import Store


def main() -> None:
    methods = GRAPH_METHODS + PAIR_METHODS
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets that docs/reproduction.md describes")
    parser.add_argument("--quick", action="store_true", help="a small run, written under build/")
    names = ["ours", *dict.fromkeys(method.name for method in methods)]
    parser.add_argument(
        "--redo", nargs="+", default=[], choices=names, metavar="METHOD", help=f"fit anew any of: {', '.join(names)}"
    )
    arguments = parser.parse_args()
    plan = QUICK if arguments.quick else FULL
    try:
        cases, real = graph_cases(arguments.data, plan.draws), real_pairs(arguments.data)
        for package in PACKAGES:
            version(package)
    except FileNotFoundError as error:
        parser.error(str(error))
    except PackageNotFoundError as error:
        parser.error(f"The baselines need {error.name}. Install them with: pip install '.[peers]'")

    redo = set(arguments.redo)
    with closing(Store(plan.cache)) as store:
        store.forget(method.name for method in methods if method.name in redo or (method.ours and "ours" in redo))
        graph_runs = run_graphs(store, plan, cases, GRAPH_METHODS)
        pair_runs = run_pairs(store, plan, real, PAIR_METHODS)
    write_page(plan, cases, graph_runs, pair_runs)
    print(f"Wrote {plan.page}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("\nInterrupted. Run it again, without --redo or REDO, to resume.", file=sys.stderr)
        sys.exit(130)
    except ChildProcessError as error:
        sys.exit(f"{error} The answers so far are saved.")
