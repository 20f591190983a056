"""A query in Rayfall, and in the best form known for each peer."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

import datasets


@dataclass(frozen=True)
class Setup:
    """What each engine does off the clock, in a directory of its own."""

    rayfall: str = ""
    rust: str = ""
    sql: str = ""
    polars: Callable[[Any], object] | None = None


@dataclass(frozen=True)
class Query:
    name: str
    check: str  # the result column whose sum of squares must agree between engines
    rayfall: str
    sql: str = ""
    polars: Callable[[Any], pl.LazyFrame] | None = None
    ordered: bool = False  # check only the first 1,000 rows, so that order counts
    tolerance: float = 1e-7
    rust: str | None = None  # if it is not `rayfall!` of the same text
    eager: Callable[[Any], Any] | None = None  # for Polars, if it is no lazy query
    writes: str = ""  # the file that holds the answer
    setup: Setup = field(default_factory=Setup)

    def mentions(self, table: str) -> bool:
        return bool(re.search(rf"\b{table}\b", f"{self.rayfall} {self.rust} {self.setup.rayfall} {self.setup.rust}"))


@dataclass(frozen=True)
class Suite:
    data: Callable[[datasets.Shape], datasets.Tables]
    queries: list[Query]
