//! Embeddings in `rayfall!`.

use rayforce::prelude::*;
use rayforce::{ErrorKind, IndexOptions, Metric, VectorIndex};

#[derive(Table, Clone, Debug, PartialEq)]
struct Point {
    id: i64,
    place: [f32; 2],
    guess: Option<Vec<f64>>,
}

fn points() -> Table<Point> {
    let point =
        |(id, place): (i64, [f32; 2])| Point { id, place, guess: (id > 0).then(|| vec![0.0, 0.0]) };
    (0..).zip([[3.0, 4.0], [1.0, 0.0], [0.0, 2.0], [6.0, 8.0]]).map(point).collect()
}

#[test]
fn measures_take_columns_parameters_and_literals() {
    let (points, across, listed) = (points(), [1.0_f32, 0.0], vec![0.0_f64, 1.0]);
    let measured = rayfall!((select {from: points take: 2 size: (norm place) x: (inner-prod #across place)
                                     turn: (cos-dist place #listed) near: (l2-dist place [1 0]) off: (l2-dist guess place)}));
    let rows: Vec<_> = measured
        .run()
        .unwrap()
        .rows()
        .map(|row| (row.size, row.x, (row.turn * 10.0).round(), row.near.floor(), row.off))
        .collect();
    assert_eq!(rows, [(5.0, 3.0, 2.0, 4.0, None), (1.0, 1.0, 10.0, 0.0, Some(1.0))]);
    let short = vec![1.0_f32];
    assert_eq!(
        rayfall!((select {from: points nearest: (knn place #short)})).run().unwrap_err().kind(),
        ErrorKind::Length
    );
}

#[test]
fn a_search_keeps_the_row_type_or_gives_the_distance() {
    let (mut points, origin, count) = (points(), [0.0_f32; 2], 2_usize);
    let mut index = points.index(|c| c.place, &IndexOptions::new().metric(Metric::L2)).unwrap();
    let whole: Table<Point> = rayfall!((select {from: points where: (!= id 1) nearest: (knn place #origin 'l2) take: #count})).run().unwrap();
    assert_eq!(whole.values(|c| c.id), [2, 0]);
    let found = rayfall!((select {from: points where: (!= id 1) nearest: (ann index #origin 50) id: (* id 10) place: _dist})).run().unwrap();
    assert_eq!(
        (found.values(|c| c.id), found.values(|c| c.place)),
        (vec![20, 0, 30], vec![2.0, 5.0, 10.0])
    );

    let added = Table::from_iter([Point { id: 4, place: [0.0, 0.5], guess: None }]);
    points.insert(added.rows()).unwrap();
    let nearest = |index: &VectorIndex<[f32; 2]>| {
        rayfall!((select {from: points nearest: (ann index #origin) take: 1})).run()
    };
    assert_eq!(nearest(&index).unwrap_err().kind(), ErrorKind::Domain);
    index.insert(added.column("place").unwrap()).unwrap();
    assert_eq!(nearest(&index).unwrap(), added);

    let dir = tempfile::tempdir().unwrap();
    index.save(&dir).unwrap();
    assert_eq!(nearest(&VectorIndex::map(&dir).unwrap().typed().unwrap()).unwrap(), added);
    assert_eq!(
        VectorIndex::load(&dir).unwrap().typed::<[f32; 3]>().unwrap_err().kind(),
        ErrorKind::Length
    );
}
