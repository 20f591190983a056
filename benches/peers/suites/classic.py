"""Group-bys and joins after H2O.ai's, time series, and graph algorithms."""

import polars as pl
from polars import col as c

from .query import Query, Setup


def grouped(name: str, keys: str, rayfall: str, sql: str, *aggs: pl.Expr) -> Query:
    return Query(
        name,
        "r",
        f"(select {{from: x by: [{keys}] {rayfall}}})",
        f"select {', '.join(keys.split())}, {sql} from x group by all",
        lambda t: t.x.group_by(keys.split()).agg(*aggs),
    )


def joined(name: str, how: str, key: str, right: str) -> Query:
    return Query(
        name,
        "v2",
        f"({how}-join [{key}] x {right})",
        f"from x {how} join {right} using ({key})",
        lambda t: t.x.join(getattr(t, right), on=key, how=how),
    )


GROUPBY = [
    grouped("q1", "id1", "r: (sum v1)", "sum(v1) r", c.v1.sum().alias("r")),
    grouped("q2", "id1 id2", "r: (sum v1)", "sum(v1) r", c.v1.sum().alias("r")),
    grouped("q3", "id3", "a: (sum v1) r: (avg v3)", "sum(v1) a, avg(v3) r", c.v1.sum(), c.v3.mean().alias("r")),
    grouped(
        "q4",
        "id4",
        "a: (avg v1) b: (avg v2) r: (avg v3)",
        "avg(v1) a, avg(v2) b, avg(v3) r",
        c.v1.mean(),
        c.v2.mean(),
        c.v3.mean().alias("r"),
    ),
    grouped(
        "q5",
        "id6",
        "a: (sum v1) b: (sum v2) r: (sum v3)",
        "sum(v1) a, sum(v2) b, sum(v3) r",
        c.v1.sum(),
        c.v2.sum(),
        c.v3.sum().alias("r"),
    ),
    grouped(
        "q6",
        "id4 id5",
        "r: (med v3) s: (stddev v3)",
        "median(v3) r, stddev(v3) s",
        c.v3.median().alias("r"),
        c.v3.std(),
    ),
    grouped("q7", "id3", "r: (- (max v1) (min v2))", "max(v1) - min(v2) r", (c.v1.max() - c.v2.min()).alias("r")),
    Query(
        "q8",
        "r",
        "(ungroup (select {from: x by: id6 r: (top v3 2)}))",
        "select id6, unnest(max(v3, 2)) r from x group by id6",
        lambda t: t.x.group_by("id6").agg(r=c.v3.top_k(2)).explode("r"),
    ),
    grouped(
        "q9",
        "id2 id4",
        "r: (pow (pearson_corr v1 v2) 2)",
        "pow(corr(v1, v2), 2) r",
        (pl.corr("v1", "v2") ** 2).alias("r"),
    ),
    grouped(
        "q10",
        "id1 id2 id3 id4 id5 id6",
        "r: (sum v3) n: (count v1)",
        "sum(v3) r, count(*) n",
        c.v3.sum().alias("r"),
        pl.len(),
    ),
]

JOIN = [
    joined("small", "inner", "id1", "small"),
    joined("medium", "inner", "id2", "medium"),
    joined("medium-left", "left", "id2", "medium"),
    joined("medium-symbol", "inner", "id5", "named"),
    joined("big", "inner", "id3", "big"),
]

TICKS = [
    Query(
        "filter-sum",
        "r",
        "(select {from: trades where: (and (> price 100.0) (< qty 500)) r: (sum (* price qty))})",
        "select sum(price * qty) r from trades where price > 100 and qty < 500",
        lambda t: t.trades.filter(c.price > 100, c.qty < 500).select(r=(c.price * c.qty).sum()),
    ),
    Query(
        "filter",
        "bid",
        "(select {from: quotes where: (> bid ask)})",
        "from quotes where bid > ask",
        lambda t: t.quotes.filter(c.bid > c.ask),
    ),
    Query(
        "project",
        "r",
        "(select {from: quotes r: (/ (abs (- ask bid)) (* 0.5 (+ ask bid)))})",
        "select abs(ask - bid) / (0.5 * (ask + bid)) r from quotes",
        lambda t: t.quotes.select(r=(c.ask - c.bid).abs() / (0.5 * (c.ask + c.bid))),
    ),
    Query(
        "bars",
        "r",
        "(select {from: trades by: {sym: sym bar: (xbar ts 300000000000)} "
        "hi: (max price) lo: (min price) r: (/ (sum (* price qty)) (sum qty))})",
        "select sym, time_bucket(interval 5 minute, ts) bar, max(price) hi, min(price) lo, "
        "sum(price * qty) / sum(qty) r from trades group by all",
        lambda t: t.trades.group_by("sym", c.ts.dt.truncate("5m")).agg(
            hi=c.price.max(), lo=c.price.min(), r=(c.price * c.qty).sum() / c.qty.sum()
        ),
    ),
    Query(
        "distinct",
        "r",
        "(select {from: trades by: sym r: (count (distinct qty))})",
        "select sym, count(distinct qty) r from trades group by sym",
        lambda t: t.trades.group_by("sym").agg(r=c.qty.n_unique()),
    ),
    Query(
        "top",
        "bid",
        "(select {from: quotes desc: bid take: 100})",
        "from quotes order by bid desc limit 100",
        lambda t: t.quotes.sort("bid", descending=True).head(100),
    ),
    Query(
        "sort",
        "price",
        "(select {from: trades asc: price})",
        "from trades order by price",
        lambda t: t.trades.sort("price"),
        ordered=True,
    ),
    Query(
        "sort-two",
        "price",
        "(select {from: trades asc: qty desc: price})",
        "from trades order by qty, price desc",
        lambda t: t.trades.sort("qty", "price", descending=[False, True]),
        ordered=True,
    ),
    Query(
        "window",
        "r",
        "(window {from: trades part: [sym] order: [ts] frame: 'running funcs: {r: (sum qty)}})",
        "select *, sum(qty) over (partition by sym order by ts rows unbounded preceding) r from trades",
        lambda t: t.trades.with_columns(r=c.qty.cum_sum().over("sym", order_by="ts")),
    ),
    Query(
        "asof",
        "bid",
        "(asof-join [sym ts] trades quotes)",
        "from trades asof left join quotes using (sym, ts)",
        lambda t: t.trades.join_asof(t.quotes, on="ts", by="sym", check_sortedness=False),
    ),
]


def algorithm(name: str, check: str, rayfall: str, tolerance: float = 1e-7) -> Query:
    """Graph libraries return arrays, so `engines.py` spells their side."""
    built = Setup("(set g (.graph.build edges 'src 'dst 'w))")
    return Query(name, check, rayfall, tolerance=tolerance, rust="", setup=built)


GRAPH = [
    algorithm("pagerank", "_rank", "(.graph.pagerank g 20 0.85)", tolerance=1e-4),
    algorithm("components", "_component", "(.graph.connected g)"),
    algorithm("bfs", "_depth", "(.graph.var-expand g 0 1 255)"),
    algorithm("dijkstra", "_dist", "(.graph.dijkstra g 0)"),
]
