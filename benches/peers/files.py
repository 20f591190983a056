"""Times reading and writing CSV in this engine, Polars and DuckDB, and checks that they agree."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from datasets import Shape, groupby, symbols, ticks


def quoted(shape: Shape) -> pl.DataFrame:
    """Mostly distinct text, with commas, quotes and line breaks inside its fields."""
    rng, n = shape.rng(), shape.rows // 4
    words = pl.Series(["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 10))) for _ in range(5000)])
    gaps = pl.Series([" "] * 12 + [", ", ", ", ' "', "\n"])

    def text(count: int) -> pl.Expr:
        choices = ([words, gaps] * count)[:-1]
        return pl.concat_str(pl.lit(choice.gather(rng.integers(len(choice), size=n))) for choice in choices)

    return pl.select(id=np.arange(n), title=text(3), body=text(14), stars=rng.integers(1, 6, n))


def wide(shape: Shape) -> pl.DataFrame:
    rng, n = shape.rng(), shape.rows // 200
    return pl.DataFrame(
        {f"c{i}": rng.normal(size=n).round(4) if i % 2 else rng.integers(999, size=n) for i in range(600)}
    )


def nulls(shape: Shape) -> pl.DataFrame:
    rng, n = shape.rng(), shape.rows // 2
    table = groupby(Shape(n))["x"]
    return table.select(pl.when(pl.Series(rng.random(n) > 0.2)).then(name).alias(name) for name in table.columns)


def dates(shape: Shape) -> pl.DataFrame:
    rng, table = shape.rng(), ticks(shape)["trades"]
    days = np.datetime64("1990-01-01") + rng.integers(15_000, size=len(table))
    return table.with_columns(due=days, paid=rng.random(len(table)) < 0.5)


def long_values(shape: Shape) -> pl.DataFrame:
    rng, n = shape.rng(), shape.rows // 2
    place = "A place whose name is long, " + symbols(rng.integers(500, size=n)).cast(pl.String)
    return pl.DataFrame({"key": rng.integers(1 << 62, size=n), "x": rng.normal(size=n), "place": place})


@dataclass(frozen=True)
class File:
    make: Callable[[Shape], pl.DataFrame]
    line_end: str = "\n"
    has_dates: bool = False
    calls: int = 1  # in each timing


FILES = {
    "groupby": File(lambda shape: groupby(shape)["x"]),
    "quoted": File(quoted),
    "wide": File(wide),
    "nulls": File(nulls),
    "dates": File(dates, has_dates=True),
    "long": File(long_values),
    "crlf": File(lambda shape: groupby(Shape(shape.rows // 2, skew=3))["x"], line_end="\r\n"),
    "1k rows": File(lambda _: groupby(Shape(1000))["x"], calls=200),
    "50k rows": File(lambda _: groupby(Shape(50_000))["x"], calls=20),
}


@dataclass(frozen=True)
class Timer:
    clock: Callable[[int], float]  # of a process, in seconds
    repeats: int

    def best(self, work: Callable[[], Any], process: int, calls: int) -> float:
        def once() -> float:
            start = self.clock(process)
            for _ in range(calls):
                work()
            return (self.clock(process) - start) / calls

        return min(once() for _ in range(self.repeats))


def processor_time(process: int) -> float:
    """Linux numbers each process's clock after its id."""
    return time.clock_gettime(~process << 3 | 2)


def ours(binary: str, file: File, path: Path, copy: Path, timer: Timer) -> tuple[float, float]:
    with subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def run(expression: str) -> None:
            assert engine.stdin and engine.stdout
            print(f'(try (do {expression} "done") (fn [error] error))', file=engine.stdin, flush=True)
            if (answer := engine.stdout.readline().strip()) != '"done"':
                raise RuntimeError(answer)

        read, write = f"(.csv.read {json.dumps(str(path))})", f"(.csv.write t {json.dumps(str(copy))})"
        reading = timer.best(lambda: run(read), engine.pid, file.calls)
        run(f"(set t {read})")
        return reading, timer.best(lambda: run(write), engine.pid, file.calls)


def polars(file: File, path: Path, copy: Path, timer: Timer) -> tuple[float, float]:
    def read() -> pl.DataFrame:
        return pl.read_csv(path, try_parse_dates=file.has_dates)

    reading, table = timer.best(read, os.getpid(), file.calls), read()
    return reading, timer.best(lambda: table.write_csv(copy), os.getpid(), file.calls)


def duck(file: File, path: Path, copy: Path, timer: Timer) -> tuple[float, float]:
    with duckdb.connect() as db:
        read = f"create or replace table t as from read_csv('{path}')"
        reading = timer.best(lambda: db.execute(read), os.getpid(), file.calls)
        return reading, timer.best(lambda: db.execute(f"copy t to '{copy}'"), os.getpid(), file.calls)


def check(expected: pl.DataFrame, copy: Path, keeps_nanoseconds: bool) -> None:
    """What an engine read and wrote again must be what was made."""
    tables = [expected, pl.read_csv(copy, schema=expected.schema)]
    if not keeps_nanoseconds:
        tables = [table.with_columns(pl.selectors.datetime().dt.truncate("1us")) for table in tables]
    assert_frame_equal(tables[0], tables[1], check_exact=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a release build of rayforce")
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--rows", type=int, default=Shape.rows)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="measure processor time, for a busy Linux machine")
    args = parser.parse_args()
    timer = Timer(processor_time if args.cpu else lambda _: time.perf_counter(), args.repeats)
    print("| File | MB | Task | Rayforce, ms | Polars, ms | DuckDB, ms | Against Polars |\n" + "|---" * 7 + "|")
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            file, (path, *copies) = FILES[name], (Path(folder, f"{number}.csv") for number in range(4))
            table = file.make(Shape(args.rows)).cast({pl.Categorical: pl.String})
            table.write_csv(path, line_terminator=file.line_end)
            times = [
                ours(args.binary, file, path, copies[0], timer),
                polars(file, path, copies[1], timer),
                duck(file, path, copies[2], timer),
            ]
            for copy in copies:
                check(table, copy, keeps_nanoseconds=copy == copies[0])
            for task, row in zip(["read", "write"], zip(*times)):
                cells = " | ".join(f"{1000 * seconds:,.2f}" for seconds in row)
                size = path.stat().st_size / 1e6
                print(f"| {name} | {size:,.2f} | {task} | {cells} | {row[1] / row[0]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
