//! The eight tables of TPC-H.

use rayforce::prelude::*;
use tpchgen::dates::TPCHDate;
use tpchgen::decimal::TPCHDecimal;
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator,
    PartSuppGenerator, RegionGenerator, SupplierGenerator,
};

#[derive(Table)]
pub struct Region {
    r_regionkey: i64,
    r_name: Sym,
    r_comment: String,
}

#[derive(Table)]
pub struct Nation {
    n_nationkey: i64,
    n_name: Sym,
    n_regionkey: i64,
    n_comment: String,
}

#[derive(Table)]
pub struct Supplier {
    s_suppkey: i64,
    s_name: String,
    s_address: String,
    s_nationkey: i64,
    s_phone: String,
    s_acctbal: f64,
    s_comment: String,
}

#[derive(Table)]
pub struct Customer {
    c_custkey: i64,
    c_name: String,
    c_address: String,
    c_nationkey: i64,
    c_phone: String,
    c_acctbal: f64,
    c_mktsegment: Sym,
    c_comment: String,
}

#[derive(Table)]
pub struct Part {
    p_partkey: i64,
    p_name: String,
    p_mfgr: Sym,
    p_brand: Sym,
    p_type: Sym,
    p_size: i32,
    p_container: Sym,
    p_retailprice: f64,
    p_comment: String,
}

#[derive(Table)]
pub struct PartSupp {
    ps_partkey: i64,
    ps_suppkey: i64,
    ps_availqty: i32,
    ps_supplycost: f64,
    ps_comment: String,
}

#[derive(Table)]
pub struct Order {
    o_orderkey: i64,
    o_custkey: i64,
    o_orderstatus: Sym,
    o_totalprice: f64,
    o_orderdate: Date,
    o_orderpriority: Sym,
    o_clerk: Sym,
    o_shippriority: i32,
    o_comment: String,
}

#[derive(Table)]
pub struct LineItem {
    l_orderkey: i64,
    l_partkey: i64,
    l_suppkey: i64,
    l_linenumber: i32,
    l_quantity: i64,
    l_extendedprice: f64,
    l_discount: f64,
    l_tax: f64,
    l_returnflag: Sym,
    l_linestatus: Sym,
    l_shipdate: Date,
    l_commitdate: Date,
    l_receiptdate: Date,
    l_shipinstruct: Sym,
    l_shipmode: Sym,
    l_comment: String,
}

pub struct Database {
    pub scale: f64,
    pub region: Table<Region>,
    pub nation: Table<Nation>,
    pub supplier: Table<Supplier>,
    pub customer: Table<Customer>,
    pub part: Table<Part>,
    pub partsupp: Table<PartSupp>,
    pub orders: Table<Order>,
    pub lineitem: Table<LineItem>,
}

fn text(value: impl ToString) -> String {
    value.to_string()
}

fn sym(value: impl ToString) -> Sym {
    Sym::new(&value.to_string())
}

fn money(value: TPCHDecimal) -> f64 {
    value.as_f64()
}

fn date(value: TPCHDate) -> Date {
    Date::from_unix_days(value.to_unix_epoch())
}

/// A table of the generator's rows, with each field converted by the function after it, if any.
macro_rules! generate {
    ($generator:ident, $scale:expr, $row:ident { $($field:ident $(: $convert:ident)?),* }) => {
        $generator::new($scale, 1, 1)
            .iter()
            .map(|row| $row { $($field: $($convert)?(row.$field)),* })
            .collect()
    };
}

impl Database {
    pub fn generate(scale: f64) -> Database {
        Database {
            scale,
            region: generate! { RegionGenerator, scale, Region {
                r_regionkey, r_name: sym, r_comment: text
            }},
            nation: generate! { NationGenerator, scale, Nation {
                n_nationkey, n_name: sym, n_regionkey, n_comment: text
            }},
            supplier: generate! { SupplierGenerator, scale, Supplier {
                s_suppkey, s_name: text, s_address: text, s_nationkey, s_phone: text,
                s_acctbal: money, s_comment
            }},
            customer: generate! { CustomerGenerator, scale, Customer {
                c_custkey, c_name: text, c_address: text, c_nationkey, c_phone: text,
                c_acctbal: money, c_mktsegment: sym, c_comment: text
            }},
            part: generate! { PartGenerator, scale, Part {
                p_partkey, p_name: text, p_mfgr: sym, p_brand: sym, p_type: sym, p_size,
                p_container: sym, p_retailprice: money, p_comment: text
            }},
            partsupp: generate! { PartSuppGenerator, scale, PartSupp {
                ps_partkey, ps_suppkey, ps_availqty, ps_supplycost: money, ps_comment: text
            }},
            orders: generate! { OrderGenerator, scale, Order {
                o_orderkey, o_custkey, o_orderstatus: sym, o_totalprice: money, o_orderdate: date,
                o_orderpriority: sym, o_clerk: sym, o_shippriority, o_comment: text
            }},
            lineitem: generate! { LineItemGenerator, scale, LineItem {
                l_orderkey, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice: money,
                l_discount: money, l_tax: money, l_returnflag: sym, l_linestatus: sym,
                l_shipdate: date, l_commitdate: date, l_receiptdate: date, l_shipinstruct: sym,
                l_shipmode: sym, l_comment: text
            }},
        }
    }
}
