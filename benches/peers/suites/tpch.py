"""The 22 queries of TPC-H, with the parameters of its validation run. A region is named by its key."""

import json
from datetime import date
from typing import Any

import polars as pl
from polars import col as c

from .query import Query

NET, NET_SQL = "(* extendedprice (- 1.0 discount))", "extendedprice * (1 - discount)"
net = c.extendedprice * (1 - c.discount)
LATE = "(select {from: lineitem where: (< commitdate receiptdate)})"
PAIR = "(select {from: nation where: (in name [FRANCE GERMANY])})"
CUSTOMER = "custkey c_name acctbal c_phone name c_address c_comment"
LARGE_ORDER = "c_name custkey orderkey orderdate totalprice r"
CODES = ("13", "31", "23", "29", "30", "18", "17")
ABROAD = (
    f"(select {{where: (in code [{' '.join(map(json.dumps, CODES))}]) "
    "from: (select {from: customer custkey: custkey acctbal: acctbal code: (substr c_phone 1 2)})})"
)
OFFERS = [
    ("Brand#12", ("SM CASE", "SM BOX", "SM PACK", "SM PKG"), 1, 5),
    ("Brand#23", ("MED BAG", "MED BOX", "MED PKG", "MED PACK"), 10, 10),
    ("Brand#34", ("LG CASE", "LG BOX", "LG PACK", "LG PKG"), 20, 15),
]


def outputs(names: str) -> str:
    return " ".join(f"{name}: {name}" for name in names.split())


def nations(condition: str) -> str:
    return f"(select {{from: nation where: {condition}}})"


def suppliers_in(nation: str) -> str:
    return f"(inner-join [nationkey] supplier {nations(f'(== name {json.dumps(nation)})')})"


def selling_in(t: Any, nation: str) -> pl.LazyFrame:
    return t.supplier.join(t.nation.filter(c("name") == nation), on="nationkey")


def in_pair(t: Any, table: pl.LazyFrame) -> pl.LazyFrame:
    return table.join(t.nation.filter(c("name").is_in(["FRANCE", "GERMANY"])), on="nationkey")


def in_1994(column: pl.Expr) -> pl.Expr:
    return column.is_between(date(1994, 1, 1), date(1994, 12, 31))


def in_1995_or_1996(column: pl.Expr) -> pl.Expr:
    return column.is_between(date(1995, 1, 1), date(1996, 12, 31))


def kept_waiting(t: Any) -> pl.LazyFrame:
    is_late = c.commitdate < c.receiptdate
    late = (
        t.lineitem.filter(is_late)
        .join(selling_in(t, "SAUDI ARABIA"), on="suppkey")
        .join(t.orders.filter(c.orderstatus == "F"), on="orderkey", how="semi")
    )
    one_of_several = (
        t.lineitem.join(late, on="orderkey", how="semi")
        .group_by("orderkey")
        .agg(suppliers=c.suppkey.n_unique(), late=c.suppkey.filter(is_late).n_unique())
        .filter(c.suppliers > 1, c.late == 1)
    )
    waits = late.join(one_of_several, on="orderkey", how="semi").group_by("s_name").agg(r=pl.len())
    return waits.sort("r", "s_name", descending=[True, False]).head(100)


QUERIES = [
    Query(
        "q1",
        "r",
        "(select {from: lineitem where: (<= shipdate 1998.09.02) by: [returnflag linestatus] "
        f"a: (sum quantity) b: (sum extendedprice) c: (sum {NET}) r: (sum (* {NET} (+ 1.0 tax))) "
        "d: (avg quantity) e: (avg extendedprice) f: (avg discount) n: (count tax)})",
        f"select returnflag, linestatus, sum(quantity) a, sum(extendedprice) b, sum({NET_SQL}) c, "
        f"sum({NET_SQL} * (1 + tax)) r, avg(quantity) d, avg(extendedprice) e, avg(discount) f, "
        "count(*) n from lineitem where shipdate <= '1998-09-02' group by all",
        lambda t: (
            t.lineitem.filter(c.shipdate <= date(1998, 9, 2))
            .group_by("returnflag", "linestatus")
            .agg(
                a=c.quantity.sum(),
                b=c.extendedprice.sum(),
                c=net.sum(),
                r=(net * (1 + c.tax)).sum(),
                d=c.quantity.mean(),
                e=c.extendedprice.mean(),
                f=c.discount.mean(),
                n=pl.len(),
            )
        ),
    ),
    Query(
        "q2",
        "s_acctbal",
        "(select {where: (== supplycost least) from: (window {part: [partkey] funcs: {least: (min supplycost)} from: "
        "(inner-join [suppkey] (inner-join [partkey] partsupp "
        '(select {from: part where: (and (== size 15) (like type "*BRASS"))})) '
        f"(inner-join [nationkey] supplier {nations('(== regionkey 3)')}))}}) "
        f"{outputs('s_acctbal s_name name partkey mfgr s_address s_phone s_comment')} "
        "desc: s_acctbal asc: [name s_name partkey] take: 100})",
        "select s_acctbal, s_name, name, partkey, mfgr, s_address, s_phone, s_comment from partsupp "
        "join part using (partkey) join supplier using (suppkey) join nation using (nationkey) "
        "where size = 15 and type like '%BRASS' and regionkey = 3 "
        "qualify supplycost = min(supplycost) over (partition by partkey) "
        "order by s_acctbal desc, name, s_name, partkey limit 100",
        lambda t: (
            t.partsupp.join(t.part.filter(c.size == 15, c.type.str.ends_with("BRASS")), on="partkey")
            .join(t.supplier.join(t.nation.filter(c.regionkey == 3), on="nationkey"), on="suppkey")
            .filter(c.supplycost == c.supplycost.min().over("partkey"))
            .select("s_acctbal", "s_name", "name", "partkey", "mfgr", "s_address", "s_phone", "s_comment")
            .sort("s_acctbal", "name", "s_name", "partkey", descending=[True, False, False, False])
            .head(100)
        ),
    ),
    Query(
        "q3",
        "r",
        "(select {from: (inner-join [orderkey] "
        "(select {from: lineitem where: (> shipdate 1995.03.15)}) (inner-join [custkey] "
        "(select {from: orders where: (< orderdate 1995.03.15)}) "
        "(select {from: customer where: (== mktsegment 'BUILDING)}))) "
        f"by: [orderkey orderdate shippriority] r: (sum {NET}) desc: r take: 10}})",
        f"select orderkey, orderdate, shippriority, sum({NET_SQL}) r from lineitem "
        "join orders using (orderkey) join customer using (custkey) where mktsegment = 'BUILDING' "
        "and orderdate < '1995-03-15' and shipdate > '1995-03-15' group by all "
        "order by r desc limit 10",
        lambda t: (
            t.lineitem.filter(c.shipdate > date(1995, 3, 15))
            .join(
                t.orders.filter(c.orderdate < date(1995, 3, 15)).join(
                    t.customer.filter(c.mktsegment == "BUILDING"), on="custkey"
                ),
                on="orderkey",
            )
            .group_by("orderkey", "orderdate", "shippriority")
            .agg(r=net.sum())
            .top_k(10, by="r")
        ),
    ),
    Query(
        "q4",
        "r",
        "(select {from: (semi-join [orderkey] "
        f"(select {{from: orders where: (within orderdate [1993.07.01 1993.09.30])}}) {LATE}) "
        "by: orderpriority r: (count orderkey) asc: orderpriority})",
        "select orderpriority, count(*) r from orders o where orderdate between '1993-07-01' and '1993-09-30' "
        "and exists (from lineitem where orderkey = o.orderkey and commitdate < receiptdate) "
        "group by all order by all",
        lambda t: (
            t.orders.filter(c.orderdate.is_between(date(1993, 7, 1), date(1993, 9, 30)))
            .join(t.lineitem.filter(c.commitdate < c.receiptdate), on="orderkey", how="semi")
            .group_by("orderpriority")
            .agg(r=pl.len())
            .sort("orderpriority")
        ),
    ),
    Query(
        "q5",
        "r",
        "(select {from: (inner-join [suppkey nationkey] (inner-join [orderkey] lineitem "
        "(inner-join [custkey] "
        "(select {from: orders where: (within orderdate [1994.01.01 1994.12.31])}) "
        "(inner-join [nationkey] customer (select {from: nation where: (== regionkey 2)})))) "
        f"supplier) by: name r: (sum {NET}) desc: r}})",
        f"select name, sum({NET_SQL}) r from lineitem join orders using (orderkey) "
        "join customer using (custkey) join nation using (nationkey) "
        "join supplier using (suppkey, nationkey) where regionkey = 2 "
        "and orderdate between '1994-01-01' and '1994-12-31' group by name order by r desc",
        lambda t: (
            t.lineitem.join(
                t.orders.filter(in_1994(c.orderdate)).join(
                    t.customer.join(t.nation.filter(c.regionkey == 2), on="nationkey"), on="custkey"
                ),
                on="orderkey",
            )
            .join(t.supplier, on=["suppkey", "nationkey"])
            .group_by("name")
            .agg(r=net.sum())
            .sort("r", descending=True)
        ),
    ),
    Query(
        "q6",
        "r",
        "(select {from: lineitem where: (and (within shipdate [1994.01.01 1994.12.31]) "
        "(within discount [0.05 0.07]) (< quantity 24.0)) r: (sum (* extendedprice discount))})",
        "select sum(extendedprice * discount) r from lineitem where discount between 0.05 and 0.07 "
        "and shipdate between '1994-01-01' and '1994-12-31' and quantity < 24",
        lambda t: t.lineitem.filter(in_1994(c.shipdate), c.discount.is_between(0.05, 0.07), c.quantity < 24).select(
            r=(c.extendedprice * c.discount).sum()
        ),
    ),
    Query(
        "q7",
        "r",
        "(select {from: (inner-join [orderkey] (inner-join [suppkey] "
        "(select {from: lineitem where: (within shipdate [1995.01.01 1996.12.31])}) "
        f"(select {{from: (inner-join [nationkey] supplier {PAIR}) suppkey: suppkey seller: name}})) "
        "(inner-join [custkey] orders "
        f"(select {{from: (inner-join [nationkey] customer {PAIR}) custkey: custkey buyer: name}}))) "
        "where: (!= seller buyer) by: {seller: seller buyer: buyer year: shipdate.yyyy} "
        f"r: (sum {NET}) asc: [seller buyer year]}})",
        f"select a.name seller, b.name buyer, year(shipdate) y, sum({NET_SQL}) r from lineitem "
        "join supplier s using (suppkey) join orders using (orderkey) join customer c using (custkey) "
        "join nation a on a.nationkey = s.nationkey join nation b on b.nationkey = c.nationkey "
        "where a.name in ('FRANCE', 'GERMANY') and b.name in ('FRANCE', 'GERMANY') and a.name != b.name "
        "and shipdate between '1995-01-01' and '1996-12-31' group by all order by all",
        lambda t: (
            t.lineitem.filter(in_1995_or_1996(c.shipdate))
            .join(in_pair(t, t.supplier).select("suppkey", seller="name"), on="suppkey")
            .join(t.orders.join(in_pair(t, t.customer).select("custkey", buyer="name"), on="custkey"), on="orderkey")
            .filter(c.seller != c.buyer)
            .group_by("seller", "buyer", year=c.shipdate.dt.year())
            .agg(r=net.sum())
            .sort("seller", "buyer", "year")
        ),
    ),
    Query(
        "q8",
        "r",
        "(select {from: (inner-join [suppkey] (inner-join [orderkey] (inner-join [partkey] lineitem "
        '(select {from: part where: (== type "ECONOMY ANODIZED STEEL")})) (inner-join [custkey] '
        "(select {from: orders where: (within orderdate [1995.01.01 1996.12.31])}) "
        f"(select {{from: (inner-join [nationkey] customer {nations('(== regionkey 1)')}) custkey: custkey}}))) "
        "(inner-join [nationkey] supplier nation)) by: {year: orderdate.yyyy} "
        f"r: (/ (sum (if (== name 'BRAZIL) {NET} 0.0)) (sum {NET})) asc: year}})",
        f"select year(orderdate) y, sum(if(a.name = 'BRAZIL', {NET_SQL}, 0)) / sum({NET_SQL}) r from lineitem "
        "join part using (partkey) join supplier s using (suppkey) join orders using (orderkey) "
        "join customer c using (custkey) join nation a on a.nationkey = s.nationkey "
        "join nation b on b.nationkey = c.nationkey where b.regionkey = 1 and type = 'ECONOMY ANODIZED STEEL' "
        "and orderdate between '1995-01-01' and '1996-12-31' group by all order by all",
        lambda t: (
            t.lineitem.join(t.part.filter(c.type == "ECONOMY ANODIZED STEEL"), on="partkey")
            .join(t.orders.filter(in_1995_or_1996(c.orderdate)), on="orderkey")
            .join(t.customer.join(t.nation.filter(c.regionkey == 1), on="nationkey").select("custkey"), on="custkey")
            .join(t.supplier.join(t.nation, on="nationkey"), on="suppkey")
            .group_by(year=c.orderdate.dt.year())
            .agg(r=pl.when(c("name") == "BRAZIL").then(net).otherwise(0).sum() / net.sum())
            .sort("year")
        ),
    ),
    Query(
        "q9",
        "r",
        "(select {from: (inner-join [orderkey] (inner-join [partkey suppkey] lineitem (inner-join [suppkey] "
        '(inner-join [partkey] partsupp (select {from: part where: (like p_name "*green*")})) '
        "(inner-join [nationkey] supplier nation))) orders) by: {name: name year: orderdate.yyyy} "
        f"r: (sum (- {NET} (* supplycost quantity))) asc: name desc: year}})",
        f"select name, year(orderdate) y, sum({NET_SQL} - supplycost * quantity) r from lineitem "
        "join part using (partkey) join supplier using (suppkey) join partsupp using (partkey, suppkey) "
        "join orders using (orderkey) join nation using (nationkey) where p_name like '%green%' "
        "group by all order by name, y desc",
        lambda t: (
            t.lineitem.join(
                t.partsupp.join(t.part.filter(c.p_name.str.contains("green", literal=True)), on="partkey").join(
                    t.supplier.join(t.nation, on="nationkey"), on="suppkey"
                ),
                on=["partkey", "suppkey"],
            )
            .join(t.orders, on="orderkey")
            .group_by("name", year=c.orderdate.dt.year())
            .agg(r=(net - c.supplycost * c.quantity).sum())
            .sort("name", "year", descending=[False, True])
        ),
    ),
    Query(
        "q10",
        "r",
        "(select {from: (inner-join [nationkey] (inner-join [custkey] (inner-join [orderkey] "
        "(select {from: lineitem where: (== returnflag 'R)}) "
        "(select {from: orders where: (within orderdate [1993.10.01 1993.12.31])})) customer) nation) "
        f"by: [{CUSTOMER}] r: (sum {NET}) desc: r take: 20}})",
        f"select {CUSTOMER.replace(' ', ', ')}, sum({NET_SQL}) r from lineitem join orders using (orderkey) "
        "join customer using (custkey) join nation using (nationkey) where returnflag = 'R' "
        "and orderdate between '1993-10-01' and '1993-12-31' group by all order by r desc limit 20",
        lambda t: (
            t.lineitem.filter(c.returnflag == "R")
            .join(t.orders.filter(c.orderdate.is_between(date(1993, 10, 1), date(1993, 12, 31))), on="orderkey")
            .join(t.customer, on="custkey")
            .join(t.nation, on="nationkey")
            .group_by(CUSTOMER.split())
            .agg(r=net.sum())
            .top_k(20, by="r")
        ),
    ),
    Query(
        "q11",
        "r",
        "(select {where: (> r (* (sum r) 0.0001)) desc: r from: (select {from: (inner-join [suppkey] partsupp "
        f"{suppliers_in('GERMANY')}) by: partkey r: (sum (* supplycost availqty))}})}})",
        "with v as (select partkey, sum(supplycost * availqty) r from partsupp join supplier using (suppkey) "
        "join nation using (nationkey) where name = 'GERMANY' group by all) "
        "from v where r > (select sum(r) * 0.0001 from v) order by r desc",
        lambda t: (
            t.partsupp.join(selling_in(t, "GERMANY"), on="suppkey")
            .group_by("partkey")
            .agg(r=(c.supplycost * c.availqty).sum())
            .filter(c.r > c.r.sum() * 0.0001)
            .sort("r", descending=True)
        ),
    ),
    Query(
        "q12",
        "r",
        "(select {from: (inner-join [orderkey] orders (select {from: lineitem where: "
        "(and (in shipmode [MAIL SHIP]) (< commitdate receiptdate) (< shipdate commitdate) "
        "(within receiptdate [1994.01.01 1994.12.31]))})) "
        "by: [shipmode orderpriority] r: (count orderkey)})",
        "select shipmode, orderpriority, count(*) r from orders join lineitem using (orderkey) "
        "where shipmode in ('MAIL', 'SHIP') and commitdate < receiptdate and shipdate < commitdate "
        "and receiptdate between '1994-01-01' and '1994-12-31' group by all",
        lambda t: (
            t.orders.join(
                t.lineitem.filter(
                    c.shipmode.is_in(["MAIL", "SHIP"]),
                    c.commitdate < c.receiptdate,
                    c.shipdate < c.commitdate,
                    in_1994(c.receiptdate),
                ),
                on="orderkey",
            )
            .group_by("shipmode", "orderpriority")
            .agg(r=pl.len())
        ),
    ),
    Query(
        "q13",
        "r",
        "(select {by: n r: (count custkey) desc: [r n] from: (select {from: (left-join [custkey] customer "
        '(select {from: orders where: (not (like o_comment "*special*requests*"))})) '
        "by: custkey n: (sum (not (nil? orderkey)))})})",
        "select n, count(*) r from (select c.custkey, count(orderkey) n from customer c left join orders o "
        "on c.custkey = o.custkey and o_comment not like '%special%requests%' group by all) "
        "group by all order by r desc, n desc",
        lambda t: (
            t.customer.join(t.orders.filter(~c.o_comment.str.contains("special.*requests")), on="custkey", how="left")
            .group_by("custkey")
            .agg(n=c.orderkey.count())
            .group_by("n")
            .agg(r=pl.len())
            .sort("r", "n", descending=True)
        ),
    ),
    Query(
        "q14",
        "r",
        "(select {from: (inner-join [partkey] "
        "(select {from: lineitem where: (within shipdate [1995.09.01 1995.09.30])}) part) "
        f'r: (/ (* 100.0 (sum (if (like type "PROMO*") {NET} 0.0))) (sum {NET}))}})',
        f"select 100 * sum(if(type like 'PROMO%', {NET_SQL}, 0)) / sum({NET_SQL}) r from lineitem "
        "join part using (partkey) where shipdate between '1995-09-01' and '1995-09-30'",
        lambda t: (
            t.lineitem.filter(c.shipdate.is_between(date(1995, 9, 1), date(1995, 9, 30)))
            .join(t.part, on="partkey")
            .select(r=100 * pl.when(c.type.str.starts_with("PROMO")).then(net).otherwise(0).sum() / net.sum())
        ),
    ),
    Query(
        "q15",
        "r",
        "(select {from: (inner-join [suppkey] supplier (select {where: (== r (max r)) from: (select {from: lineitem "
        f"where: (within shipdate [1996.01.01 1996.03.31]) by: suppkey r: (sum {NET})}})}})) "
        f"{outputs('suppkey s_name s_address s_phone r')} asc: suppkey}})",
        f"with v as materialized (select suppkey, sum({NET_SQL}) r from lineitem "
        "where shipdate between '1996-01-01' and '1996-03-31' group by all) "
        "select suppkey, s_name, s_address, s_phone, r from supplier join v using (suppkey) "
        "where r = (select max(r) from v) order by suppkey",
        lambda t: (
            t.lineitem.filter(c.shipdate.is_between(date(1996, 1, 1), date(1996, 3, 31)))
            .group_by("suppkey")
            .agg(r=net.sum())
            .filter(c.r == c.r.max())
            .join(t.supplier, on="suppkey")
            .select("suppkey", "s_name", "s_address", "s_phone", "r")
            .sort("suppkey")
        ),
    ),
    Query(
        "q16",
        "r",
        "(select {from: (anti-join [suppkey] (inner-join [partkey] partsupp (select {from: part where: "
        '(and (!= brand "Brand#45") (not (like type "MEDIUM POLISHED*")) (in size [49 14 23 45 19 3 36 9]))})) '
        '(select {from: supplier where: (like s_comment "*Customer*Complaints*")})) '
        "by: [brand type size] r: (count (distinct suppkey)) desc: r asc: [brand type size]})",
        "select brand, type, size, count(distinct suppkey) r from partsupp join part using (partkey) "
        "where brand != 'Brand#45' and type not like 'MEDIUM POLISHED%' and size in (49, 14, 23, 45, 19, 3, 36, 9) "
        "and suppkey not in (select suppkey from supplier where s_comment like '%Customer%Complaints%') "
        "group by all order by r desc, brand, type, size",
        lambda t: (
            t.partsupp.join(
                t.part.filter(
                    c.brand != "Brand#45",
                    ~c.type.str.starts_with("MEDIUM POLISHED"),
                    c.size.is_in([49, 14, 23, 45, 19, 3, 36, 9]),
                ),
                on="partkey",
            )
            .join(t.supplier.filter(c.s_comment.str.contains("Customer.*Complaints")), on="suppkey", how="anti")
            .group_by("brand", "type", "size")
            .agg(r=c.suppkey.n_unique())
            .sort("r", "brand", "type", "size", descending=[True, False, False, False])
        ),
        ordered=True,
    ),
    Query(
        "q17",
        "r",
        "(select {from: (window {part: [partkey] funcs: {usual: (avg quantity)} from: (inner-join [partkey] lineitem "
        '(select {from: part where: (and (== brand "Brand#23") (== container "MED BOX"))}))}) '
        "where: (< quantity (* 0.2 usual)) r: (/ (sum extendedprice) 7.0)})",
        "select coalesce(sum(extendedprice), 0) / 7 r from (select extendedprice from lineitem "
        "join part using (partkey) where brand = 'Brand#23' and container = 'MED BOX' "
        "qualify quantity < 0.2 * avg(quantity) over (partition by partkey))",
        lambda t: (
            t.lineitem.join(t.part.filter(c.brand == "Brand#23", c.container == "MED BOX"), on="partkey")
            .filter(c.quantity < 0.2 * c.quantity.mean().over("partkey"))
            .select(r=c.extendedprice.sum() / 7)
        ),
    ),
    Query(
        "q18",
        "r",
        "(select {from: (inner-join [custkey] (inner-join [orderkey] orders (select {where: (> r 300.0) from: "
        "(select {from: lineitem by: orderkey r: (sum quantity)})})) customer) "
        f"{outputs(LARGE_ORDER)} desc: totalprice take: 100}})",
        f"select {LARGE_ORDER.replace(' ', ', ')} from orders join (select orderkey, sum(quantity) r from lineitem "
        "group by orderkey having r > 300) using (orderkey) join customer using (custkey) "
        "order by totalprice desc limit 100",
        lambda t: (
            t.orders.join(t.lineitem.group_by("orderkey").agg(r=c.quantity.sum()).filter(c.r > 300), on="orderkey")
            .join(t.customer, on="custkey")
            .select(LARGE_ORDER.split())
            .top_k(100, by="totalprice")
        ),
    ),
    Query(
        "q19",
        "r",
        "(select {from: (inner-join [partkey] (select {from: lineitem where: "
        '(and (in shipmode ["AIR" "AIR REG"]) (== shipinstruct "DELIVER IN PERSON"))}) part) where: (or '
        + " ".join(
            f'(and (== brand "{brand}") (in container [{" ".join(map(json.dumps, boxes))}]) '
            f"(within quantity [{least}.0 {least + 10}.0]) (within size [1 {size}]))"
            for brand, boxes, least, size in OFFERS
        )
        + f") r: (sum {NET})}})",
        f"select coalesce(sum({NET_SQL}), 0) r from lineitem join part using (partkey) "
        "where shipmode = 'AIR' and shipinstruct = 'DELIVER IN PERSON' and ("
        + " or ".join(
            f"brand = '{brand}' and container in {boxes} "
            f"and quantity between {least} and {least + 10} and size between 1 and {size}"
            for brand, boxes, least, size in OFFERS
        )
        + ")",
        lambda t: (
            t.lineitem.filter(c.shipmode == "AIR", c.shipinstruct == "DELIVER IN PERSON")
            .join(t.part, on="partkey")
            .filter(
                pl.any_horizontal(
                    (c.brand == brand)
                    & c.container.is_in(boxes)
                    & c.quantity.is_between(least, least + 10)
                    & c.size.is_between(1, size)
                    for brand, boxes, least, size in OFFERS
                )
            )
            .select(r=net.sum())
        ),
    ),
    Query(
        "q20",
        "suppkey",
        f"(select {{from: (semi-join [suppkey] {suppliers_in('CANADA')} (select {{where: (> availqty (* 0.5 sold)) "
        "from: (inner-join [partkey suppkey] "
        '(semi-join [partkey] partsupp (select {from: part where: (like p_name "forest*")})) '
        "(select {from: lineitem where: (within shipdate [1994.01.01 1994.12.31]) "
        f"by: [partkey suppkey] sold: (sum quantity)}}))}})) {outputs('suppkey s_name s_address')} asc: s_name}})",
        "select suppkey, s_name, s_address from supplier join nation using (nationkey) where name = 'CANADA' "
        "and suppkey in (select suppkey from partsupp p where partkey in "
        "(select partkey from part where p_name like 'forest%') and availqty > (select 0.5 * sum(quantity) "
        "from lineitem where partkey = p.partkey and suppkey = p.suppkey "
        "and shipdate between '1994-01-01' and '1994-12-31')) order by s_name",
        lambda t: (
            selling_in(t, "CANADA")
            .join(
                t.lineitem.filter(in_1994(c.shipdate))
                .join(t.part.filter(c.p_name.str.starts_with("forest")), on="partkey", how="semi")
                .group_by("partkey", "suppkey")
                .agg(sold=c.quantity.sum())
                .join(t.partsupp, on=["partkey", "suppkey"])
                .filter(c.availqty > 0.5 * c.sold),
                on="suppkey",
                how="semi",
            )
            .select("suppkey", "s_name", "s_address")
            .sort("s_name")
        ),
    ),
    Query(
        "q21",
        "r",
        "(select {by: s_name r: (count orderkey) desc: r asc: s_name take: 100 from: "
        "(anti-join [orderkey] (semi-join [orderkey] (inner-join [orderkey] "
        f"(inner-join [suppkey] {LATE} {suppliers_in('SAUDI ARABIA')}) "
        "(select {from: orders where: (== orderstatus 'F)})) "
        "(select {from: lineitem orderkey: orderkey other: suppkey}) {on: (!= other suppkey)}) "
        f"(select {{from: {LATE} orderkey: orderkey other: suppkey}}) {{on: (!= other suppkey)}})}})",
        "select s_name, count(*) r from lineitem l join supplier using (suppkey) join orders using (orderkey) "
        "join nation using (nationkey) where orderstatus = 'F' and commitdate < receiptdate "
        "and name = 'SAUDI ARABIA' and exists (from lineitem where orderkey = l.orderkey and suppkey != l.suppkey) "
        "and not exists (from lineitem where orderkey = l.orderkey and suppkey != l.suppkey "
        "and commitdate < receiptdate) group by all order by r desc, s_name limit 100",
        kept_waiting,
    ),
    Query(
        "q22",
        "r",
        "(select {by: code n: (count custkey) r: (sum acctbal) asc: code from: (anti-join [custkey] "
        f"(select {{where: (> acctbal (scalar (select {{from: {ABROAD} where: (> acctbal 0.0) a: (avg acctbal)}}))) "
        f"from: {ABROAD}}}) orders)}})",
        f"with a as (select custkey, acctbal, c_phone[:2] code from customer where code in {CODES}) "
        "select code, count(*) n, sum(acctbal) r from a anti join orders using (custkey) "
        "where acctbal > (select avg(acctbal) from a where acctbal > 0) group by all order by all",
        lambda t: (
            t.customer.with_columns(code=c.c_phone.str.slice(0, 2))
            .filter(c.code.is_in(CODES))
            .filter(c.acctbal > c.acctbal.filter(c.acctbal > 0).mean())
            .join(t.orders, on="custkey", how="anti")
            .group_by("code")
            .agg(n=pl.len(), r=c.acctbal.sum())
            .sort("code")
        ),
    ),
]
