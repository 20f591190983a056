"""Times two-hop counts and triangle counts beside DuckDB and Ladybug, and checks that they agree."""

import argparse
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import ladybug
import numpy as np
import polars as pl

from datasets import Shape, graph


@dataclass(frozen=True)
class Count:
    name: str
    rayfall: str
    sql: str
    cypher: str


def two_hops(name: str, first: str, middle: str = "", last: str = "") -> Count:
    """Each filter is `column operator number`, or empty."""

    def where(test: str) -> str:
        column, operator, number = test.split()
        return f"where: ({operator.replace('=', '==')} {column} {number})"

    tests = dict(zip("abc", (first, middle, last), strict=True))
    seeds = f"(select {{from: nodes {where(first)}}})"
    hops = " ".join(f"(.graph.expand g {{{where(test)}}})" if test else "(.graph.expand g)" for test in (middle, last))
    conditions = " and ".join(f"{node}.{test}" for node, test in tests.items() if test)
    ends = {"a": "x.src", "b": "x.dst", "c": "y.dst"}
    joins = " ".join(f"join nodes {node} on {node}.id = {ends[node]}" for node, test in tests.items() if test)
    return Count(
        name,
        f"(-> {seeds} {hops} (select {{n: (count)}}))",
        f"select count(*) from edges x join edges y on x.dst = y.src {joins} where {conditions}",
        f"match (a:Node)-[:Edge]->(b:Node)-[:Edge]->(c:Node) where {conditions} return count(*)",
    )


def triangles(name: str, closing: str) -> Count:
    """`closing` is the third edge, after a to b and b to c."""
    start, end = closing[0], closing[1]
    sides = {"a": "x.src", "c": "y.dst"}
    return Count(
        name,
        f"(select {{from: (.graph.match (g a b) (g b c) (g {start} {end})) n: (count)}})",
        "select count(*) from edges x join edges y on x.dst = y.src"
        f" join edges z on z.src = {sides[start]} and z.dst = {sides[end]}",
        f"match (a:Node)-[:Edge]->(b:Node)-[:Edge]->(c:Node), ({start})-[:Edge]->({end}) return count(*)",
    )


COUNTS = [
    two_hops("two hops from one node", "id = 0", last="age < 50"),
    two_hops("two hops from 1% to 50%", "age = 7", last="age < 50"),
    two_hops("two hops from 50% to 1%", "age < 50", last="age = 7"),
    two_hops("two hops, each filtered", "age < 50", "age > 30", "age < 20"),
    triangles("transitive triangles", "ac"),
    triangles("cyclic triangles", "ca"),
]


def uniform(shape: Shape) -> pl.DataFrame:
    ends = shape.rng().integers(shape.rows // 16, size=(2, shape.rows))
    return pl.DataFrame({"src": ends[0], "dst": ends[1]}).unique().filter(pl.col("src") != pl.col("dst"))


def best(count: Callable[[], int], repeats: int) -> tuple[float, int]:
    """The least milliseconds, and the answer. A slow query runs once."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < 3000:
        start = time.perf_counter()
        answer = count()
        times.append((time.perf_counter() - start) * 1000)
    return min(times), answer


def ours(binary: str, folder: Path, repeats: int) -> list[tuple[float, int]]:
    script = [f'(set {name} (.csv.read "{folder / name}.csv"))' for name in ("nodes", "edges")]
    script.append("(set g (.graph.build edges 'src 'dst {from: nodes}))")
    for count in COUNTS:
        times = f"(map (fn [run] (timeit (set answer {count.rayfall}))) (til {repeats}))"
        script.append(f'(println "result % %" (min {times}) (first answer.n))')
    output = subprocess.run([binary], input="\n".join(script), text=True, capture_output=True, check=True).stdout
    return [(float(ms), int(answer)) for ms, answer in re.findall(r"^result (\S+) (\S+)$", output, re.MULTILINE)]


def peers(folder: Path) -> list[Callable[[Count], int]]:
    duck = duckdb.connect()
    for name in ("nodes", "edges"):
        duck.execute(f"create table {name} as from read_csv(?) order by all", [str(folder / f"{name}.csv")])
    bug = ladybug.Connection(ladybug.Database(":memory:"), num_threads=os.cpu_count() or 1)
    bug.execute("create node table Node(id int64 primary key, age int64)")
    bug.execute("create rel table Edge(from Node to Node)")
    for table, name in (("Node", "nodes"), ("Edge", "edges")):
        bug.execute(f"copy {table} from '{folder / name}.csv' (header = true)")
    return [
        lambda count: int(duck.execute(count.sql).fetchall()[0][0]),
        lambda count: int(bug.execute(count.cypher).get_next()[0]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a release build of rayforce")
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    shape, ratios = Shape(rows=args.edges), []
    print("| Graph | Count | Answer | Rayforce, ms | DuckDB, ms | Ladybug, ms | Speed-up |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, edges in (("power law", graph(shape)["edges"].select("src", "dst")), ("uniform", uniform(shape))):
        with tempfile.TemporaryDirectory() as directory:
            folder, ids = Path(directory), np.arange(edges.to_numpy().max() + 1)
            pl.DataFrame({"id": ids, "age": shape.rng().integers(100, size=len(ids))}).write_csv(folder / "nodes.csv")
            edges.write_csv(folder / "edges.csv")
            results, engines = ours(args.binary, folder, args.repeats), peers(folder)
            for count, (ms, answer) in zip(COUNTS, results, strict=True):
                theirs = [best(partial(engine, count), args.repeats) for engine in engines]
                if any(found != answer for _, found in theirs):
                    raise SystemExit(f"{name}, {count.name}: {answer}, but the peers gave {theirs}")
                ratios.append(min(theirs)[0] / ms)
                times = " | ".join(f"{time:,.2f}" for time, _ in [(ms, answer), *theirs])
                print(f"| {name} | {count.name} | {answer:,} | {times} | {ratios[-1]:.1f}x |", flush=True)
    print(f"\nGeometric mean: {math.prod(ratios) ** (1 / len(ratios)):.1f}x")


if __name__ == "__main__":
    main()
