//! Times the `rayfall!` queries that `typed.py` writes, one for each line of standard input.

use std::time::Instant;

use rayforce::prelude::*;

/// A result, as the values of the column that is checked.
pub trait Answer {
    fn checked(&self, column: &str) -> Vec<Option<f64>>;
}

impl<S> Answer for Table<S> {
    fn checked(&self, column: &str) -> Vec<Option<f64>> {
        let column = self.to_dynamic().column(column).expect("the result has the column").clone();
        column.iter().map(|value| value.as_f64().or(value.as_i64().map(|n| n as f64))).collect()
    }
}

/// Structs, and how to read the checked field.
pub struct Rows<R>(pub Vec<R>, pub fn(&R) -> f64);

impl<R> Answer for Rows<R> {
    fn checked(&self, _: &str) -> Vec<Option<f64>> {
        self.0.iter().map(|row| Some(self.1(row))).collect()
    }
}

/// The answer is in a file.
impl Answer for () {
    fn checked(&self, _: &str) -> Vec<Option<f64>> {
        Vec::new()
    }
}

/// Answers each request, `run COLUMN ROWS`, until one says `next`.
pub fn serve<A: Answer>(query: impl Fn() -> rayforce::Result<A>) -> rayforce::Result<()> {
    println!("@");
    while let ["run", column, head] = request().split_whitespace().collect::<Vec<_>>()[..] {
        let start = Instant::now();
        let answer = query()?;
        println!("@ {}", start.elapsed().as_nanos());
        request();
        let values = answer.checked(column);
        let counted = values.iter().take(head.parse().unwrap_or(usize::MAX)).flatten();
        let total: f64 = counted.filter(|x| x.is_finite()).map(|x| x * x).sum();
        let rows = values.len();
        drop((answer, values));
        println!("@ {rows} {total:e}");
    }
    Ok(())
}

pub fn request() -> String {
    std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default()
}
