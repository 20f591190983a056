"""Scores as tables for the terminal, and as the tables and chart of the manual."""

import re
from collections.abc import Sequence

from matplotlib import pyplot
from tabulate import tabulate

from datasets import Shape
from scores import ONE_THREAD, TEXT, TYPED, Scores
from suites import SUITES, Query
from typed import ROOT

OTHER_DATA = {
    "`--sparse`": Shape(sparse=True),
    "`--skew 4`": Shape(skew=4.0),
    "`--groups 2`": Shape(groups=2),
    "`--groups 10000`": Shape(groups=10_000),
    "`--rows 100000`": Shape(rows=100_000),
    "`--rows 100000000`": Shape(rows=100_000_000),
}
Rows = Sequence[Sequence[str]]


def number(x: float | None) -> str:
    return "" if x is None else f"{x:,.0f}" if x >= 100 else f"{x:.1f}" if x >= 1 else f"{x:.2f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def each_query(scores: Scores, names: list[str] | None = None) -> Rows:
    def best(engine: str, q: Query) -> str:
        timing = scores.timing(engine, q)
        return number(timing.best) if timing else "wrong" if scores.answered(engine, q) else ""

    def row(q: Query) -> list[str]:
        ours, alone = scores.ours(q), scores.timing(ONE_THREAD, q)
        first, gain = number(ours.first if ours else None), times(alone.best / ours.best) if ours and alone else ""
        return [q.name, *(best(engine, q) for engine in engines), first, gain, times(scores.speed_up(q))]

    engines = [*scores.peers(), TEXT, TYPED]
    heads = [scores.suite, *engines, "First run", "Second core", "Speed-up"]
    return [heads, *(row(q) for q in scores.queries() if not names or q.name in names)]


def for_terminal(scores: Scores, names: list[str] | None) -> str:
    heads, *rows = each_query(scores, names)
    peaks = ", ".join(f"{engine} {number(peak)}" for engine in scores.results if (peak := scores.peak(engine)))
    return (
        f"\n{tabulate(rows, heads, 'plain', stralign='right', disable_numparse=True)}\n"
        f"{scores.suite}: {times(scores.mean())} the fastest peer of each query, "
        f"{times(scores.mean(TYPED))} in rayfall!; peak MiB: {peaks}"
    )


def markdown(table: Rows) -> str:
    heads, *rows = table
    lines = [f"| {' | '.join(row)} |" for row in [heads, *rows]]
    return "\n".join([lines[0], "|---" + "|--:" * (len(heads) - 1) + "|", *lines[1:]])


def each_suite(suites: list[Scores]) -> Rows:
    def row(scores: Scores) -> list[str]:
        means = [scores.mean(), scores.mean(TYPED), scores.mean(run="first")]
        ratio, query = scores.least()
        peaks = [number(scores.peak(engine)) for engine in (TEXT, "Polars")]
        return [f"`{scores.suite}`", *map(times, means), f"{query}, {times(ratio)}", *peaks]

    return [["Suite", TEXT, f"`{TYPED}`", "First runs", "Least lead", "Peak MiB", "Polars' peak"], *map(row, suites)]


def other_data() -> Rows:
    def cell(scores: Scores) -> str:
        if not scores.peers():
            return ""
        ratio, query = scores.least()
        return f"{times(scores.mean())} ({query}, {times(ratio)})"

    names = ["groupby", "join", "ticks", "tpch"]
    rows = [[option, *(cell(Scores(name, shape)) for name in names)] for option, shape in OTHER_DATA.items()]
    return [["Data", *(f"`{name}`" for name in names)], *rows]


def draw(suites: list[Scores]) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fixed", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(8, 3.6), layout="constrained")
    for place, scores in enumerate(suites):
        ratios = [scores.speed_up(q) for q in scores.queries()]
        axes.barh(place, scores.mean() - 1, left=1, height=0.6, color="#9ec5e8")
        axes.plot(ratios, [place] * len(ratios), "o", color="#17456e", markersize=4, alpha=0.7)
    axes.set_yticks(range(len(suites)), [f"{scores.suite}  {scores.mean():.1f}x" for scores in suites])
    axes.invert_yaxis()
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("Speed-up over the fastest peer: a dot for each query, a bar to their geometric mean")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "speed.svg", metadata={"Date": None, "Creator": None})


def write_docs() -> None:
    suites = [Scores(name, Shape()) for name in SUITES]
    sections = {"suites": [each_suite(suites)], "data": [other_data()], "queries": list(map(each_query, suites))}
    page = ROOT / "docs" / "performance.md"

    def filled(marked: re.Match[str]) -> str:
        return "\n\n".join([f"<!-- {marked[1]} -->", *map(markdown, sections[marked[1]]), "<!-- end -->"])

    page.write_text(re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page.read_text(), flags=re.DOTALL))
    draw(suites)
