use rayforce::IndexOptions;
use rayforce::prelude::*;

#[derive(Table)]
struct Page {
    year: i64,
    embedding: [f32; 3],
}

fn main() {
    let t = Table::<Page>::default();
    let index = t.index(|c| c.embedding, &IndexOptions::new()).unwrap();
    let (right, short) = ([0.0_f32; 3], [0.0_f32; 2]);
    rayfall!((select {from: t nearest: (knn embedding #short)})); //~ cannot compare `[f32; 3]` with `[f32; 2]`
    rayfall!((select {from: t nearest: (ann index #short)})); //~ cannot compare `[f32; 3]` with `[f32; 2]`
    rayfall!((select {from: t d: (cos-dist embedding [1 2 3 4])})); //~ cannot compare `[f32; 3]` with `[f64; 4]`
    rayfall!((select {from: t d: (norm year)})); //~ expected a vector of floats, found `i64`
    rayfall!((select {from: t nearest: (knn embedding #right 'taxicab)})); //~ a metric is
    rayfall!((select {from: t nearest: (knn embedding #right) take: 0})); //~ at least 1
    rayfall!((select {from: t nearest: (knn embedding #right) asc: year})); //~ its own order
    rayfall!((select {from: t d: _dist})); //~ no field `_dist`
}
