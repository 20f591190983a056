//! Windows, running functions and pivots.

use rayforce::ErrorKind;
use rayforce::prelude::*;

use crate::fixtures::{json, pairs, run, trade_rows, trades};

#[test]
fn a_window_pairs_each_row_with_its_new_columns() {
    let t = trades();
    let rows = pairs(rayfall!((window {from: t part: sym desc: price frame: 'running
        funcs: {place: (rank) qty: (sum qty) above: (lag price)}})));
    assert!(rows.iter().map(|(trade, _)| trade).eq(&trade_rows()));
    let new: Vec<_> = rows.into_iter().map(|(_, new)| (new.place, new.qty, new.above)).collect();
    assert_eq!(
        new,
        [(3, 9, Some(30.0)), (1, 2, None), (2, 8, Some(50.0)), (1, 4, None), (1, 5, None)]
    );
}

#[test]
fn an_aggregate_is_optional_only_if_its_frame_may_be_empty() {
    let (t, back) = (trades(), -1);
    macro_rules! least {
        ($($frame:tt)*) => {
            run(rayfall!((-> t (window {$($frame)* funcs: {x: (min qty)}}) (select {x: x}))))
                .values(|c| c.x)
        };
    }
    assert_eq!(least!(frame: 2), [1, 1, 2, 3, 4]);
    assert_eq!(least!(frame: [0 null]), [1, 2, 3, 4, 5]);
    assert_eq!(least!(frame: [1 0N]), [Some(2), Some(3), Some(4), Some(5), None]);
    assert_eq!(least!(frame: [#back #back]), [None, Some(1), Some(2), Some(3), Some(4)]);
    assert_eq!(least!(order: ts range: [-01:00:00 0]), [1, 1, 3, 3, 4]);
    let empty = rayfall!((window {from: t frame: #back funcs: {n: (count)}}));
    assert_eq!(empty.run().unwrap_err().kind(), ErrorKind::Range);
}

#[test]
fn running_functions_work_in_select() {
    let t = trades();
    assert_eq!(
        json(rayfall!((select {from: t take: -2 n: (row-number) moving: (msum 2 qty)}))),
        "[{n:4,moving:7},{n:5,moving:9}]"
    );
    assert_eq!(
        json(rayfall!((select {from: t by: sym take: 1
            so_far: (sums qty) twice: (* so_far 2) jump: (max (deltas price))}))),
        "[{sym:A,so_far:[1,4,9],twice:[2,8,18],jump:20.0}]"
    );
}

#[test]
fn a_pivot_is_dynamic_or_takes_a_struct() {
    #[derive(Table, Debug, PartialEq)]
    struct Sides {
        sym: Sym,
        #[table(rename = "Buy")]
        bought: i64,
        sell: i64,
    }
    let t = trades();
    let wide: Table = rayfall!((pivot t 'sym 'side 'qty sum)).run().unwrap();
    assert_eq!(wide.column("sell").unwrap().as_slice::<i64>().unwrap(), [3, 2, 0]);
    let sides = run(rayfall!((pivot t 'sym 'side 'qty sum {into: Sides})));
    assert_eq!(sides.rows().next(), Some(Sides { sym: "A".into(), bought: 6, sell: 3 }));
    let no_sales =
        rayfall!((-> t (select {take: 1}) (pivot 'sym 'side 'qty sum {into: Sides}))).run();
    assert_eq!(no_sales.unwrap_err().kind(), ErrorKind::Schema);
}
