//! Columns keep their values and their statistics true however they were put together.

use rayforce::{Column, DataType, ErrorKind, Sym, Table, Value};

use crate::random::Random;

#[test]
fn appends_leave_snapshots_untouched_and_statistics_true() {
    let mut random = Random::new(1);
    let (mut column, mut plain) = (Column::from(Vec::<i64>::new()), Vec::new());
    let mut snapshots = Vec::new();
    for round in 0..60 {
        let (len, reach) = (random.pick(&[1, 1, 3, 700, 9_000]), random.pick(&[5, 300, 1 << 40]));
        let item = |i| match round {
            ..20 => Some((plain.len() + i) as i64),
            _ => (!random.one_in(50)).then(|| random.between(-reach, reach)),
        };
        let batch: Vec<Option<i64>> = (0..len).map(item).collect();
        column = column.append(&batch.iter().copied().collect()).unwrap();
        plain.extend(batch);
        snapshots.push(column.clone());
    }
    for snapshot in snapshots.iter().step_by(7) {
        let plain = &plain[..snapshot.len()];
        assert!(snapshot.iter().eq(plain.iter().map(|&item| Value::from(item))));
        let (stats, valid) = (snapshot.stats(), || plain.iter().flatten().copied());
        assert_eq!(stats.range, valid().min().map(Value::from).zip(valid().max().map(Value::from)));
        assert_eq!(
            (stats.null_count, stats.sorted),
            (plain.len() - valid().count(), plain.is_sorted())
        );
    }
}

#[test]
fn appended_symbols_do_not_reach_the_original() {
    let syms = |texts: &[&str]| texts.iter().map(|&text| Sym::new(text)).collect::<Column>();
    let base = syms(&["b", "a"]);
    let (left, right) =
        (base.append(&syms(&["x", "a"])).unwrap(), base.append(&syms(&["y"])).unwrap());
    assert_eq!(
        [base, left, right].map(|column| column.to_string()),
        ["[b a]", "[b a x a]", "[b a y]"]
    );
}

#[test]
fn a_slice_is_lent_only_when_it_is_the_whole_truth() {
    let narrowed: Column = [1_i64, 2].into_iter().collect();
    let chunked = narrowed.append(&vec![i64::MAX].into()).unwrap();
    assert_eq!(chunked.as_slice::<i64>().unwrap(), [1, 2, i64::MAX]);
    assert_eq!(chunked.as_slice::<f64>().unwrap_err().kind(), ErrorKind::Type);
    let with_null: Column = [Some(1_i64), None].into_iter().collect();
    assert_eq!(with_null.as_slice::<i64>().unwrap_err().kind(), ErrorKind::Domain);
    assert_eq!(narrowed.append(&vec![1.0].into()).unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(
        Column::from_values(DataType::I64, ["a".into()]).unwrap_err().kind(),
        ErrorKind::Type
    );
}

#[test]
fn a_table_prints_in_a_box_and_serializes_as_rows() {
    let notes: Column = [Some("né\n"), None].into_iter().collect();
    let table = Table::from_columns([("n", vec![7_i64, -10].into()), ("note", notes)]).unwrap();
    let drawn = "\
┌─────┬────────────────────────────────┐
│   n │ note                           │
│ i64 │ str                            │
├─────┼────────────────────────────────┤
│   7 │ né\\n                           │
│ -10 │ 0Nc                            │
├─────┴────────────────────────────────┤
│ 2 rows (2 shown) 2 columns (2 shown) │
└──────────────────────────────────────┘";
    assert_eq!(table.to_string(), drawn);
    let json = r#"[{"n":7,"note":"né\n"},{"n":-10,"note":null}]"#;
    assert_eq!(serde_json::to_string(&table).unwrap(), json);
}
