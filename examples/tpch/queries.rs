//! The 22 queries of TPC-H, with the parameters of its validation run.

use rayforce::prelude::*;

use super::tables::Database;

/// The queries in order, without their row types.
pub const ALL: [fn(&Database) -> Query; 22] = [
    q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15, q16, q17, q18, q19, q20, q21,
    q22,
];

/// Pricing summary.
fn q1(db: &Database) -> Query {
    rayfall!((select {from: db.lineitem
        where: (<= l_shipdate (- 1998.12.01 90))
        by: [l_returnflag l_linestatus]
        sum_qty: (sum l_quantity)
        sum_base_price: (sum l_extendedprice)
        sum_disc_price: (sum (* l_extendedprice (- 1 l_discount)))
        sum_charge: (sum (* (* l_extendedprice (- 1 l_discount)) (+ 1 l_tax)))
        avg_qty: (avg l_quantity)
        avg_price: (avg l_extendedprice)
        avg_disc: (avg l_discount)
        count_order: (count)
        asc: [l_returnflag l_linestatus]}))
    .to_dynamic()
}

/// Minimum cost supplier.
fn q2(db: &Database) -> Query {
    rayfall!((-> db.part
        (inner-join {p_partkey: ps_partkey} db.partsupp)
        (inner-join {ps_suppkey: s_suppkey} db.supplier)
        (inner-join {s_nationkey: n_nationkey} db.nation)
        (inner-join {n_regionkey: r_regionkey} db.region)
        (select {where: (and (== p_size 15) (like p_type "*BRASS") (== r_name 'EUROPE))})
        (window {part: p_partkey funcs: {cheapest: (min ps_supplycost)}})
        (select {where: (== ps_supplycost cheapest)
            s_acctbal: s_acctbal s_name: s_name n_name: n_name p_partkey: p_partkey p_mfgr: p_mfgr
            s_address: s_address s_phone: s_phone s_comment: s_comment
            desc: s_acctbal asc: [n_name s_name p_partkey] take: 100})))
    .to_dynamic()
}

/// Shipping priority.
fn q3(db: &Database) -> Query {
    rayfall!((-> db.customer
        (inner-join {c_custkey: o_custkey} db.orders)
        (inner-join {o_orderkey: l_orderkey} db.lineitem)
        (select {
            where: (and (== c_mktsegment 'BUILDING)
                        (< o_orderdate 1995.03.15) (> l_shipdate 1995.03.15))
            by: [l_orderkey o_orderdate o_shippriority]
            revenue: (sum (* l_extendedprice (- 1 l_discount)))
            desc: revenue asc: o_orderdate take: 10})))
    .to_dynamic()
}

/// Order priority checking.
fn q4(db: &Database) -> Query {
    let late = rayfall!((select {from: db.lineitem where: (< l_commitdate l_receiptdate)}));
    rayfall!((select {from: db.orders
        where: (within o_orderdate [1993.07.01 1993.09.30])
        where: (exists {o_orderkey: l_orderkey} late)
        by: o_orderpriority order_count: (count) asc: o_orderpriority}))
    .to_dynamic()
}

/// Local supplier volume.
fn q5(db: &Database) -> Query {
    rayfall!((-> db.customer
        (inner-join {c_custkey: o_custkey} db.orders)
        (inner-join {o_orderkey: l_orderkey} db.lineitem)
        (inner-join {l_suppkey: s_suppkey c_nationkey: s_nationkey} db.supplier)
        (inner-join {s_nationkey: n_nationkey} db.nation)
        (inner-join {n_regionkey: r_regionkey} db.region)
        (select {where: (and (== r_name 'ASIA) (within o_orderdate [1994.01.01 1994.12.31]))
            by: n_name revenue: (sum (* l_extendedprice (- 1 l_discount))) desc: revenue})))
    .to_dynamic()
}

/// Forecasting revenue change.
fn q6(db: &Database) -> Query {
    rayfall!((select {from: db.lineitem
        where: (and (within l_shipdate [1994.01.01 1994.12.31])
                    (within l_discount [0.05 0.07]) (< l_quantity 24))
        revenue: (sum (* l_extendedprice l_discount))}))
    .to_dynamic()
}

/// Volume shipping.
fn q7(db: &Database) -> Query {
    rayfall!((-> db.supplier
        (inner-join {s_suppkey: l_suppkey} db.lineitem)
        (inner-join {l_orderkey: o_orderkey} db.orders)
        (inner-join {o_custkey: c_custkey} db.customer)
        (inner-join {s_nationkey: n_nationkey} (alias 'seller db.nation))
        (inner-join {c_nationkey: n_nationkey} (alias 'buyer db.nation))
        (select {
            where: (or (and (== seller.n_name 'FRANCE) (== buyer.n_name 'GERMANY))
                       (and (== seller.n_name 'GERMANY) (== buyer.n_name 'FRANCE)))
            where: (within l_shipdate [1995.01.01 1996.12.31])
            by: {supp_nation: seller.n_name cust_nation: buyer.n_name l_year: l_shipdate.yyyy}
            revenue: (sum (* l_extendedprice (- 1 l_discount)))
            asc: [supp_nation cust_nation l_year]})))
    .to_dynamic()
}

/// National market share.
fn q8(db: &Database) -> Query {
    rayfall!((-> db.part
        (inner-join {p_partkey: l_partkey} db.lineitem)
        (inner-join {l_suppkey: s_suppkey} db.supplier)
        (inner-join {l_orderkey: o_orderkey} db.orders)
        (inner-join {o_custkey: c_custkey} db.customer)
        (inner-join {c_nationkey: n_nationkey} (alias 'buyer db.nation))
        (inner-join {buyer.n_regionkey: r_regionkey} db.region)
        (inner-join {s_nationkey: n_nationkey} (alias 'seller db.nation))
        (update {volume: (* l_extendedprice (- 1 l_discount))})
        (select {
            where: (and (== r_name 'AMERICA) (== p_type "ECONOMY ANODIZED STEEL")
                        (within o_orderdate [1995.01.01 1996.12.31]))
            by: {o_year: o_orderdate.yyyy}
            mkt_share: (/ (sum (if (== seller.n_name 'BRAZIL) volume 0)) (sum volume))
            asc: o_year})))
    .to_dynamic()
}

/// Product type profit.
fn q9(db: &Database) -> Query {
    rayfall!((-> db.part
        (inner-join {p_partkey: l_partkey} db.lineitem)
        (inner-join {l_suppkey: s_suppkey} db.supplier)
        (inner-join {l_partkey: ps_partkey l_suppkey: ps_suppkey} db.partsupp)
        (inner-join {l_orderkey: o_orderkey} db.orders)
        (inner-join {s_nationkey: n_nationkey} db.nation)
        (select {where: (like p_name "*green*")
            by: {nation: n_name o_year: o_orderdate.yyyy}
            sum_profit: (sum (- (* l_extendedprice (- 1 l_discount)) (* ps_supplycost l_quantity)))
            asc: nation desc: o_year})))
    .to_dynamic()
}

/// Returned items.
fn q10(db: &Database) -> Query {
    rayfall!((-> db.customer
        (inner-join {c_custkey: o_custkey} db.orders)
        (inner-join {o_orderkey: l_orderkey} db.lineitem)
        (inner-join {c_nationkey: n_nationkey} db.nation)
        (select {where: (and (within o_orderdate [1993.10.01 1993.12.31]) (== l_returnflag 'R))
            by: [c_custkey c_name c_acctbal c_phone n_name c_address c_comment]
            revenue: (sum (* l_extendedprice (- 1 l_discount)))
            desc: revenue take: 20})))
    .to_dynamic()
}

/// Important stock.
fn q11(db: &Database) -> Query {
    let fraction = 0.0001 / db.scale;
    rayfall!((-> db.partsupp
        (inner-join {ps_suppkey: s_suppkey} db.supplier)
        (inner-join {s_nationkey: n_nationkey} db.nation)
        (select {where: (== n_name 'GERMANY)
            by: ps_partkey value: (sum (* ps_supplycost ps_availqty))})
        (select {where: (> value (* (sum value) #fraction)) desc: value})))
    .to_dynamic()
}

/// Shipping modes and order priority.
fn q12(db: &Database) -> Query {
    rayfall!((select {from: (inner-join {o_orderkey: l_orderkey} db.orders db.lineitem)
        where: (and (in l_shipmode [MAIL SHIP])
                    (< l_commitdate l_receiptdate) (< l_shipdate l_commitdate)
                    (within l_receiptdate [1994.01.01 1994.12.31]))
        by: l_shipmode
        high_line_count: (sum (in o_orderpriority ["1-URGENT" "2-HIGH"]))
        low_line_count: (- (count) high_line_count)
        asc: l_shipmode}))
    .to_dynamic()
}

/// Customer distribution.
fn q13(db: &Database) -> Query {
    rayfall!((-> db.customer
        (left-join {c_custkey: o_custkey} db.orders
            {on: (not (like o_comment "*special*requests*"))})
        (select {by: c_custkey c_count: (count-valid o_orderkey)})
        (select {by: c_count custdist: (count) desc: [custdist c_count]})))
    .to_dynamic()
}

/// Promotion effect.
fn q14(db: &Database) -> Query {
    rayfall!((-> db.lineitem
        (inner-join {l_partkey: p_partkey} db.part)
        (update {revenue: (* l_extendedprice (- 1 l_discount))})
        (select {where: (within l_shipdate [1995.09.01 1995.09.30])
            promo_revenue: (/ (* 100 (sum (if (like p_type "PROMO*") revenue 0))) (sum revenue))})))
    .to_dynamic()
}

/// Top supplier.
fn q15(db: &Database) -> Query {
    let revenue = rayfall!((select {from: db.lineitem
        where: (within l_shipdate [1996.01.01 1996.03.31])
        by: l_suppkey total_revenue: (sum (* l_extendedprice (- 1 l_discount)))}));
    rayfall!((select {from: (inner-join {s_suppkey: l_suppkey} db.supplier revenue)
        where: (== total_revenue (max total_revenue))
        s_suppkey: s_suppkey s_name: s_name s_address: s_address s_phone: s_phone
        total_revenue: total_revenue
        asc: s_suppkey}))
    .to_dynamic()
}

/// Parts and their suppliers.
fn q16(db: &Database) -> Query {
    let complained_of = rayfall!((select {from: db.supplier
        where: (like s_comment "*Customer*Complaints*") id: s_suppkey}));
    rayfall!((select {from: (inner-join {ps_partkey: p_partkey} db.partsupp db.part)
        where: (and (!= p_brand "Brand#45") (not (like p_type "MEDIUM POLISHED*"))
                    (in p_size [49 14 23 45 19 3 36 9]) (not-in ps_suppkey complained_of))
        by: [p_brand p_type p_size]
        supplier_cnt: (count (distinct ps_suppkey))
        desc: supplier_cnt asc: [p_brand p_type p_size]}))
    .to_dynamic()
}

/// Small-quantity orders.
fn q17(db: &Database) -> Query {
    rayfall!((-> db.lineitem
        (inner-join {l_partkey: p_partkey} db.part)
        (select {where: (and (== p_brand "Brand#23") (== p_container "MED BOX"))})
        (window {part: p_partkey funcs: {usual: (avg l_quantity)}})
        (select {where: (< l_quantity (* 0.2 usual)) avg_yearly: (/ (sum l_extendedprice) 7)})))
    .to_dynamic()
}

/// Large-volume customers.
fn q18(db: &Database) -> Query {
    let large = rayfall!((-> db.lineitem
        (select {by: l_orderkey quantity: (sum l_quantity)})
        (select {where: (> quantity 300)})));
    rayfall!((-> db.customer
        (inner-join {c_custkey: o_custkey} db.orders)
        (inner-join {o_orderkey: l_orderkey} large)
        (select {c_name: c_name c_custkey: c_custkey o_orderkey: o_orderkey
            o_orderdate: o_orderdate o_totalprice: o_totalprice quantity: quantity
            desc: o_totalprice asc: o_orderdate take: 100})))
    .to_dynamic()
}

/// Discounted revenue.
fn q19(db: &Database) -> Query {
    rayfall!((select {from: (inner-join {l_partkey: p_partkey} db.lineitem db.part)
        where: (and (in l_shipmode ["AIR" "AIR REG"]) (== l_shipinstruct "DELIVER IN PERSON"))
        where: (or
            (and (== p_brand "Brand#12") (in p_container ["SM CASE" "SM BOX" "SM PACK" "SM PKG"])
                 (within l_quantity [1 11]) (within p_size [1 5]))
            (and (== p_brand "Brand#23") (in p_container ["MED BAG" "MED BOX" "MED PKG" "MED PACK"])
                 (within l_quantity [10 20]) (within p_size [1 10]))
            (and (== p_brand "Brand#34") (in p_container ["LG CASE" "LG BOX" "LG PACK" "LG PKG"])
                 (within l_quantity [20 30]) (within p_size [1 15])))
        revenue: (sum (* l_extendedprice (- 1 l_discount)))}))
    .to_dynamic()
}

/// Potential part promotion.
fn q20(db: &Database) -> Query {
    let forest = rayfall!((select {from: db.part where: (like p_name "forest*") id: p_partkey}));
    let sales = rayfall!((select {from: db.lineitem
        where: (within l_shipdate [1994.01.01 1994.12.31])
        by: [l_partkey l_suppkey] sold: (sum l_quantity)}));
    let overstocked = rayfall!((-> db.partsupp
        (inner-join {ps_partkey: l_partkey ps_suppkey: l_suppkey} sales)
        (select {where: (and (in ps_partkey forest) (> ps_availqty (* 0.5 sold)))
            id: ps_suppkey})));
    rayfall!((select {from: (inner-join {s_nationkey: n_nationkey} db.supplier db.nation)
        where: (and (== n_name 'CANADA) (in s_suppkey overstocked))
        s_name: s_name s_address: s_address asc: s_name}))
    .to_dynamic()
}

/// Suppliers who kept orders waiting.
fn q21(db: &Database) -> Query {
    let late = rayfall!((select {from: db.lineitem where: (> l_receiptdate l_commitdate)}));
    rayfall!((-> db.supplier
        (inner-join {s_suppkey: l_suppkey} late)
        (inner-join {l_orderkey: o_orderkey} db.orders)
        (inner-join {s_nationkey: n_nationkey} db.nation)
        (semi-join [l_orderkey] (alias 'other db.lineitem) {on: (!= other.l_suppkey s_suppkey)})
        (anti-join [l_orderkey] (alias 'other late) {on: (!= other.l_suppkey s_suppkey)})
        (select {where: (and (== o_orderstatus 'F) (== n_name "SAUDI ARABIA"))
            by: s_name numwait: (count) desc: numwait asc: s_name take: 100})))
    .to_dynamic()
}

/// Global sales opportunity.
fn q22(db: &Database) -> Query {
    let abroad = rayfall!((-> db.customer
        (update {cntrycode: (substr c_phone 1 2)})
        (select {where: (in cntrycode ["13" "31" "23" "29" "30" "18" "17"])})));
    let usual = rayfall!((select {from: abroad where: (> c_acctbal 0) balance: (avg c_acctbal)}));
    rayfall!((select {from: (anti-join {c_custkey: o_custkey} abroad db.orders)
        where: (> c_acctbal (scalar usual))
        by: cntrycode numcust: (count) totacctbal: (sum c_acctbal) asc: cntrycode}))
    .to_dynamic()
}
