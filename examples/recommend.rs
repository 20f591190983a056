//! Recommends books in one query: it filters readers, takes two hops and aggregates.
//!
//! `cargo run --release --example recommend`

use rayforce::Result;
use rayforce::prelude::*;

#[derive(Table)]
struct Reader {
    #[key]
    id: i64,
    city: Sym,
}

#[derive(Table)]
struct Book {
    #[key]
    number: i64,
    title: String,
    price: f64,
}

#[derive(Table, Edge)]
struct Follows {
    #[from(Reader)]
    fan: i64,
    #[to(Reader)]
    idol: i64,
}

#[derive(Table, Edge)]
struct Rated {
    #[from(Reader)]
    reader: i64,
    #[to(Book)]
    book: i64,
    stars: i64,
}

/// A book, with a vote for each way from a reader through one whom they follow to a rating of it.
#[derive(Table, Debug, PartialEq)]
struct Pick {
    title: String,
    votes: i64,
    stars: i64,
}

struct Club {
    readers: Table<Reader>,
    books: Table<Book>,
    follows: Table<Follows>,
    ratings: Table<Rated>,
}

/// Each reader follows ten others and rates five books. Low numbers are the popular ones.
fn club(size: i64) -> Club {
    let mut state = 1_u64;
    let mut below = |bound: i64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) as i64 % bound
    };
    let (cities, titles) = (["Lyon", "Oslo", "Pune", "Lima"].map(Sym::new), size / 10);
    let readers =
        (0..size).map(|id| Reader { id, city: cities[id as usize % 4].clone() }).collect();
    let book =
        |number| Book { number, title: format!("Volume {number}"), price: 5.0 + below(40) as f64 };
    let books = (0..titles).map(book).collect();
    let follow = |n| Follows { fan: n / 10, idol: below(size).min(below(size)) };
    let follows = (0..size * 10).map(follow).collect();
    let rate =
        |n| Rated { reader: n / 5, book: below(titles).min(below(titles)), stars: 1 + below(5) };
    let ratings = (0..size * 5).map(rate).collect();
    Club { readers, books, follows, ratings }
}

/// The cheap books that are rated most by those whom a city's readers follow.
fn picks(club: &Club, home: &str, budget: f64) -> Result<Query<Pick>> {
    let follows = Graph::build(&club.follows, &club.readers, &club.readers)?;
    let rated = Graph::build(&club.ratings, &club.readers, &club.books)?;
    Ok(rayfall!((-> club.readers
        (select {where: (== city #home)})
        (.graph.expand follows)
        (.graph.expand rated {where: (<= price #budget)})
        (select {by: title votes: (count) stars: (sum _edge.stars)
            desc: stars asc: title take: 5 into: Pick}))))
}

fn main() -> Result<()> {
    let picks = picks(&club(100_000), "Oslo", 10.0)?;
    // `[bitmap ..]` carries the price back to the first hop, and `[factorized]` counts the paths that
    // meet at a reader instead of listing them.
    println!("{}", picks.explain());
    println!("For Oslo, at 10 or less\n{}", picks.run()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hops_agree_with_joins() -> Result<()> {
        let club = club(2000);
        let joined = rayfall!((-> club.readers
            (inner-join {id: fan} club.follows)
            (inner-join {idol: reader} club.ratings)
            (inner-join {book: number} club.books)
            (select {where: (and (== city 'Oslo) (<= price 10))
                by: title votes: (count) stars: (sum stars)
                desc: stars asc: title take: 5 into: Pick})));
        let picks: Vec<_> = picks(&club, "Oslo", 10.0)?.run()?.rows().collect();
        assert_eq!(picks.len(), 5);
        assert_eq!(picks, Vec::from_iter(joined.run()?));
        Ok(())
    }

    #[test]
    fn both_graph_passes_are_at_work() -> Result<()> {
        let plan = picks(&club(100), "Oslo", 10.0)?.explain();
        assert!(plan.contains("[bitmap from 1 hop on") && plan.contains("[factorized]"), "{plan}");
        Ok(())
    }
}
