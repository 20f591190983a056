"""The queries that the engines are timed on."""

import datasets

from . import classic, tpch, wide
from .query import Query, Suite

__all__ = ["SUITES", "Query", "Suite"]

SUITES = {
    "groupby": Suite(datasets.groupby, classic.GROUPBY),
    "join": Suite(datasets.join, classic.JOIN),
    "ticks": Suite(datasets.ticks, classic.TICKS),
    "tpch": Suite(datasets.tpch, tpch.QUERIES),
    "wide": Suite(datasets.wide, wide.QUERIES),
    "graph": Suite(datasets.graph, classic.GRAPH),
}
