"""The tables of figures, each measured by one function."""

import math
from importlib.util import find_spec

from benchmarks.reproduce.markdown import table

from . import cases
from .bench import Bench, Timing

_NONE = "\N{EN DASH}"
_CORES = (2, 16, 128)


def _seconds(value: float) -> str:
    if math.isnan(value):
        return "failed"
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


def _number(value: float, unit: str = "") -> str:
    return _NONE if math.isnan(value) else f"{value:.2f}{unit}"


def _verdict(target: str, holds: bool) -> str:
    return f"{target}: {'met' if holds else '**missed**'}"


def _under(timing: Timing, seconds: float | None, memory: float | None = None) -> str:
    if seconds is None:
        return _NONE
    holds = timing.warm < seconds and not (memory and timing.peak >= memory)
    return _verdict(f"{seconds} s" + (f", {memory} GB" if memory else ""), holds)


def start(bench: Bench) -> str:
    rows = []
    for name, line in cases.STARTS.items():
        first, later = bench.first_run(line), bench.command(line, 3)
        told = "yes" if "Compiling" in first.messages else "no"
        rows.append([name, _seconds(first.warm), told, _under(first, 30), _seconds(later.warm), _under(later, 1.5)])
    usage = bench.command("--help", 3)
    rows.append(["`--help`", *[_NONE] * 3, _seconds(usage.warm), _under(usage, 0.3)])
    return table(["Command", "First run", "Says why it waits", "Target", "Later runs", "Target"], rows)


def peers(bench: Bench) -> str:
    rows = []
    for own, peer, target in cases.DUELS:
        ours = bench.call(own)
        cells = [own.name, _seconds(ours.warm), _number(ours.f1), peer.name]
        if not find_spec(peer.setup.split()[1].rstrip(";").partition(".")[0]):
            rows.append([*cells, "not installed", _NONE, _NONE])
            continue
        theirs = bench.call(peer).warm
        ratio = theirs / ours.warm
        rows.append(
            [*cells, _seconds(theirs), f"{ratio:,.1f}", _verdict(str(target), ratio >= target) if target else _NONE]
        )
    return table(["Job", "Time", "Adjacency F1", "Peer", "Its time", "Times faster", "Target"], rows)


def large(bench: Bench) -> str:
    rows = []
    for case, seconds, memory in cases.LARGE:
        run = bench.call(case)
        rows.append(
            [case.name, _seconds(run.warm), _number(run.peak, " GB"), _number(run.f1), _under(run, seconds, memory)]
        )
    return table(["Job", "Time", "Peak memory", "Adjacency F1", "Target"], rows)


def growth(bench: Bench) -> str:
    rows = []
    for name, small, big, most in cases.GROWTH:
        before, after = bench.call(small).warm, bench.call(big).warm
        ratio = after / before
        rows.append([name, _seconds(before), _seconds(after), f"{ratio:.1f}", _verdict(str(most), ratio <= most)])
    return table(["Step", "Before", "After", "Times as long", "Target"], rows)


def shapes(bench: Bench) -> str:
    runs = [(case.name, bench.call(case)) for case in cases.SHAPES]
    rows = [[name, _seconds(run.warm), _number(run.peak, " GB"), "no" if run.partial else "yes"] for name, run in runs]
    return table(["Table and method", "Time", "Peak memory", f"Finished within {cases.PATIENCE} s"], rows)


def interrupts(bench: Bench) -> str:
    jobs = {
        "RLCI, 20,000 genes": ("discover genes-20000x500.parquet --method rlci", 10),
        "The default search, 2,000 variables": ("discover net-2000x2000.parquet", 2.5),
        "Streaming": ("discover long.parquet", 3),
        "Resampling": ("discover net-100x2000.parquet --bootstrap 5000", 6),
    }
    runs = [(name, bench.interrupt(*job)) for name, job in jobs.items()]
    return table(
        ["Ctrl-C during", "Stops in", "Target"], [[name, _seconds(run.warm), _under(run, 2)] for name, run in runs]
    )


def features(bench: Bench) -> str:
    rows = []
    for case in cases.FEATURES:
        call, command = bench.call(case), bench.command(case.command) if case.command else None
        line = [_seconds(command.warm), _number(command.peak, " GB")] if command else [_NONE] * 2
        rows.append([case.name, _seconds(call.cold), _seconds(call.warm), _number(call.peak, " GB"), *line])
    return table(["Feature", "First call", "Warm call", "Peak memory", "Command", "Its peak memory"], rows)


def cluster(bench: Bench) -> str:
    streamed, drawn = bench.call(cases.STREAMED), bench.call(cases.DRAWN)
    cell = (streamed.cpu - drawn.cpu) / (50 * cases.LONG_ROWS)
    task, resample = bench.call(cases.DISPATCH).warm / cases.EMPTY_TASKS, bench.call(cases.RESAMPLE).warm
    measured = [
        ["*s*, the search on the drawn rows of 50 variables", _seconds(drawn.warm)],
        ["*c*, one core's time for a billion cells, both passes", _seconds(1e9 * cell)],
        ["*r*, one resample of 100 variables by 2,000 rows", _seconds(resample)],
        ["*d*, the dispatch of one task", _seconds(task)],
        ["10 million rows by 50 on two local worker processes", _seconds(bench.call(cases.ON_CLUSTER).warm)],
    ]

    def stream(rows: int, cores: int) -> float:
        parts = rows // 1_000_000
        return drawn.warm + math.ceil(parts / cores) * 50e6 * cell + 2 * parts * task

    predicted = [
        *([f"{rows:,} rows by 50", *(stream(rows, cores) for cores in _CORES)] for rows in (10**7, 10**8, 10**9)),
        ["1,000 resamples", *(math.ceil(1000 / cores) * resample + 1000 * task for cores in _CORES)],
    ]
    heading = ["Predicted, not measured", *(f"{cores} cores" for cores in _CORES)]
    predictions = table(heading, [[name, *map(_seconds, times)] for name, *times in predicted])
    return f"{table(['Measured', 'Time'], measured)}\n\n{predictions}"


SECTIONS = {
    section.__name__: section for section in (start, peers, large, growth, shapes, interrupts, features, cluster)
}
