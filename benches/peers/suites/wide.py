"""Nulls, plain strings, other joins and windows, changes, rows and files."""

from typing import Any

import polars as pl
from polars import col as c

from .query import Query, Setup


def totals(name: str, table: str, key: str, value: str) -> Query:
    return Query(
        name,
        "r",
        f"(select {{from: {table} by: {key} s: (sum {value}) r: (avg {value})}})",
        f"select {key}, sum({value}) s, avg({value}) r from {table} group by all",
        lambda t: getattr(t, table).group_by(key).agg(s=c(value).sum(), r=c(value).mean()),
    )


def kept(name: str, table: str, rayfall: str, sql: str, polars: pl.Expr) -> Query:
    return Query(
        name,
        "v",
        f"(select {{from: {table} where: {rayfall}}})",
        f"from {table} where {sql}",
        lambda t: getattr(t, table).filter(polars),
    )


def joined(name: str, how: str, key: str, left: str, right: str) -> Query:
    return Query(
        name,
        "v" if how == "anti" else "w",
        f"({how}-join [{key}] {left} {right})",
        f"from {left} {how} join {right} using ({key})",
        lambda t: getattr(t, left).join(getattr(t, right), on=key, how=how, coalesce=True),
    )


def window(name: str, rayfall: str, sql: str, polars: pl.Expr) -> Query:
    return Query(
        name,
        "r",
        f"(window {{from: quotes {rayfall}}})",
        f"select *, {sql} r from quotes",
        lambda t: t.quotes.with_columns(r=polars),
    )


def highest_recent_bid(t: Any) -> pl.LazyFrame:
    quotes = t.quotes.select("sym", "ts", "bid", price=pl.lit(None, pl.Float64), qty=pl.lit(None, pl.Int64))
    trades = t.trades.select("sym", "ts", pl.lit(None, pl.Float64).alias("bid"), "price", "qty")
    highest = c.bid.fill_null(0).rolling_max_by("ts", "30s", closed="both").over("sym")
    both = quotes.merge_sorted(trades, "ts").with_columns(r=highest)
    return both.filter(c.qty.is_not_null()).drop("bid")


def by_symbol(name: str, where: str, sql: str, polars: pl.Expr, setup: Setup) -> Query:
    """Groups a stored table that is open."""
    return Query(
        name,
        "r",
        f"(select {{from: {name} {where} by: sym r: (max bid) n: (count ask)}})",
        f"select sym, max(bid) r, count(*) n from stored.quotes {sql} group by all",
        lambda t: getattr(t, name).filter(polars).group_by("sym").agg(r=c.bid.max(), n=pl.len()),
        setup=setup,
    )


def map_file(t: Any) -> None:
    t.quotes.collect().write_ipc("quotes.arrow", compression="uncompressed")
    t.mapped = pl.read_ipc("quotes.arrow").lazy()


def map_parts(t: Any) -> None:
    t.quotes.sink_ipc(pl.PartitionBy("parts", key="part"), compression="uncompressed", mkdir=True)
    t.parted = pl.scan_ipc("parts", hive_partitioning=True)


def keep_records(t: Any) -> None:
    t.frame = t.stock.collect()
    t.records = t.frame.to_numpy(structured=True)


DATABASE = "attach if not exists 'stored.db'; create or replace table stored.quotes as from quotes; checkpoint stored"

QUERIES = [
    totals("null-values", "facts", "k", "nv"),
    totals("null-keys", "facts", "nk", "ni"),
    kept("null-filter", "facts", "(and (> nv 50.0) (< ni 500))", "nv > 50 and ni < 500", (c.nv > 50) & (c.ni < 500)),
    Query(
        "null-project",
        "r",
        "(select {from: facts r: (+ (* nv ni) v)})",
        "select nv * ni + v r from facts",
        lambda t: t.facts.select(r=c.nv * c.ni + c.v),
    ),
    totals("text-short", "visits", "city", "v"),
    totals("text-long", "visits", "email", "v"),
    totals("text-distinct", "visits", "url", "v"),
    kept("text-equal", "visits", '(== city "City 7")', "city = 'City 7'", c.city == "City 7"),
    kept(
        "text-prefix",
        "visits",
        '(like email "customer.12*")',
        "email like 'customer.12%'",
        c.email.str.starts_with("customer.12"),
    ),
    kept("text-like", "visits", '(like url "*item/77*")', "url like '%item/77%'", c.url.str.contains("item/77")),
    joined("text-join", "inner", "email", "visits", "users"),
    Query(
        "text-sort",
        "v",
        "(select {from: visits asc: [email v]})",
        "from visits order by email, v",
        lambda t: t.visits.sort("email", "v"),
        ordered=True,
    ),
    joined("full-join", "full", "ref", "facts", "dims"),
    joined("anti-join", "anti", "ref", "facts", "dims"),
    joined("repeated-keys", "inner", "ref", "facts", "tags"),
    Query(
        "window-join",
        "r",
        "(window-join1 [sym ts] (list (- (at trades 'ts) 30000000000) (at trades 'ts)) trades quotes {r: (max bid)})",
        "select sym, ts, price, qty, max(bid) over (partition by sym order by ts range interval 30 second preceding) r "
        "from (from trades union all by name select sym, ts, bid from quotes) qualify qty is not null",
        highest_recent_bid,
        rust="rayfall!((window-join1 [sym ts] (list (- ts 30000000000) ts) trades quotes {r: (max bid)})).run()?",
    ),
    window(
        "moving-mean",
        "part: [sym] order: [ts] frame: 20 funcs: {r: (avg bid)}",
        "avg(bid) over (partition by sym order by ts rows 19 preceding)",
        c.bid.rolling_mean(20, min_samples=1).over("sym"),
    ),
    window(
        "moving-max",
        "order: [ts] frame: 500 funcs: {r: (max bid)}",
        "max(bid) over (order by ts rows 499 preceding)",
        c.bid.rolling_max(500, min_samples=1),
    ),
    window(
        "lag",
        "part: [sym] order: [ts] funcs: {r: (lag bid)}",
        "lag(bid) over (partition by sym order by ts)",
        c.bid.shift().over("sym"),
    ),
    Query(
        "pivot",
        "7",
        "(pivot quotes 'sym 'part 'bid sum)",
        "pivot quotes on part using sum(bid) group by sym",
        lambda t: t.quotes.group_by("sym", "part").agg(c.bid.sum()).pivot("part", range(50), index="sym"),
    ),
    Query(
        "update",
        "price",
        "(update {from: stock where: (< qty 500) price: (* price 1.1)})",
        "select * replace (if(qty < 500, price * 1.1, price) as price) from stock",
        lambda t: t.stock.with_columns(price=pl.when(c.qty < 500).then(c.price * 1.1).otherwise(c.price)),
    ),
    Query(
        "upsert",
        "price",
        "(upsert stock 'id arrivals)",
        "from stock anti join arrivals using (id) union all from arrivals",
        lambda t: pl.concat([t.stock.join(t.arrivals, on="id", how="anti"), t.arrivals]),
        rust="rayfall!((upsert stock [id] arrivals)).run()?",
    ),
    Query(
        "structs-in",
        "price",
        "",
        rust="Table::<Stock>::from_iter(&records)",
        eager=lambda t: pl.DataFrame(t.records),
        setup=Setup(rust="let records = stock.rows().into_vec();", polars=keep_records),
    ),
    Query(
        "rows-out",
        "price",
        "",
        rust="Rows(stock.rows().into_vec(), |row: &Stock| row.price)",
        eager=lambda t: t.frame.to_numpy(structured=True),
        setup=Setup(polars=keep_records),
    ),
    by_symbol(
        "mapped",
        "",
        "",
        pl.lit(True),
        Setup(
            '(.db.splayed.set "splayed" quotes) (set mapped (.db.splayed.get "splayed"))',
            'let store = Quotes::splayed("splayed"); store.save(&quotes)?; let mapped = store.query()?;',
            DATABASE,
            map_file,
        ),
    ),
    by_symbol(
        "parted",
        "where: (within part [10 19])",
        "where part between 10 and 19",
        c.part.is_between(10, 19),
        Setup(
            '(.db.parted.set "parts" \'q quotes) (set parted (.db.parted.get "parts" \'q))',
            'let store = Quotes::parted("parts", "q"); store.save(&quotes)?; let parted = store.query()?;',
            DATABASE,
            map_parts,
        ),
    ),
    Query(
        "write-csv",
        "bid",
        '(.csv.write quotes "out.csv")',
        "copy quotes to 'out.csv'",
        rust='quotes.write_csv("out.csv")?',
        eager=lambda t: t.quotes.sink_csv("out.csv"),
        writes="out.csv",
    ),
    Query(
        "write-parquet",
        "bid",
        '(.parquet.write quotes "out.parquet")',
        "copy quotes to 'out.parquet' (compression zstd)",
        rust='quotes.write_parquet("out.parquet")?',
        eager=lambda t: t.quotes.sink_parquet("out.parquet"),
        writes="out.parquet",
    ),
]
