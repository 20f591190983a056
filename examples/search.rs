//! Finds the nearest documents under a filter and follows their links, in one query.
//!
//! `cargo run --release --example search`

use rayforce::prelude::*;
use rayforce::{IndexOptions, Result};

const TOPICS: [&str; 4] = ["tides", "taxes", "tennis", "trains"];
const WIDTH: usize = 32;

#[derive(Table)]
struct Document {
    #[key]
    id: i64,
    title: String,
    year: i64,
    embedding: [f32; WIDTH],
}

#[derive(Table, Edge)]
struct Cites {
    #[from(Document)]
    from: i64,
    #[to(Document)]
    to: i64,
}

/// A document that some of the nearest cite.
#[derive(Table, Debug, PartialEq)]
struct Source {
    title: String,
    citations: i64,
}

/// Stands in for a model: each topic has a direction, and each seed strays from it a little.
fn embed(topic: usize, seed: u64) -> [f32; WIDTH] {
    let mut random = fastrand::Rng::with_seed(seed);
    std::array::from_fn(|axis| f32::from(axis % TOPICS.len() == topic) + random.f32() - 0.5)
}

fn sources(count: i64, question: [f32; WIDTH], since: i64) -> Result<Query<Source>> {
    let topics = TOPICS.len() as i64;
    let document = |id: i64| {
        let topic = (id % topics) as usize;
        Document {
            id,
            title: format!("On {} {}", TOPICS[topic], id / topics),
            year: 2000 + id % 27,
            embedding: embed(topic, id as u64),
        }
    };
    let documents: Table<Document> = (0..count).map(document).collect();
    // Each cites the first document on its topic, and the one before it.
    let cited = |from: i64| [from % topics, from - topics].map(|to| Cites { from, to });
    let cites = Graph::build(
        &Table::from_iter((2 * topics..count).flat_map(cited)),
        &documents,
        &documents,
    )?;
    let index = documents.index(|c| c.embedding, &IndexOptions::new())?;

    Ok(rayfall!((-> documents
        (select {where: (>= year #since) nearest: (ann index #question) take: 20})
        (.graph.expand cites)
        (select {by: title citations: (count) desc: citations take: 3 into: Source}))))
}

fn main() -> Result<()> {
    let query = sources(50_000, embed(0, u64::MAX), 2015)?;
    println!("{}\n{}", query.explain(), query.run()?);
    Ok(())
}

#[test]
fn the_nearest_documents_cite_the_first_on_their_topic() -> Result<()> {
    let best = sources(1500, embed(2, u64::MAX), 2005)?.run()?.rows().next();
    assert_eq!(best, Some(Source { title: "On tennis 0".into(), citations: 20 }));
    Ok(())
}
