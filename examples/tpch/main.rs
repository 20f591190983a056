//! Runs the 22 queries of TPC-H on generated data.
//!
//! `cargo run --release --example tpch -- SCALE [DIR]` prints the time and rows of each query, and
//! writes each answer to `DIR/qN.json`. Scale 1 has six million line items.

mod queries;
mod tables;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use tables::Database;

/// Below this the generator has too few suppliers to spread the parts over.
const LEAST_SCALE: f64 = 0.001;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let scale = args.next().and_then(|scale| scale.parse::<f64>().ok());
    let scale = scale.filter(|scale| scale.is_finite() && *scale >= LEAST_SCALE);
    let scale =
        scale.ok_or(format!("usage: tpch SCALE [DIR], with SCALE at least {LEAST_SCALE}"))?;
    let directory = args.next().map(PathBuf::from);
    directory.iter().try_for_each(fs::create_dir_all)?;

    let db = Database::generate(scale);
    for (query, number) in queries::ALL.iter().zip(1..) {
        let start = Instant::now();
        let answer = query(&db).run()?;
        let millis = start.elapsed().as_secs_f64() * 1e3;
        println!("q{number:<2} {millis:>9.1} ms {:>7} rows", answer.nrows());
        if let Some(directory) = &directory {
            fs::write(directory.join(format!("q{number}.json")), serde_json::to_vec(&answer)?)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Sums of floats differ in their last bits.
    fn agree(ours: &Value, theirs: &Value) -> bool {
        match (ours.as_f64(), theirs.as_f64()) {
            (Some(ours), Some(theirs)) => (ours - theirs).abs() <= 1e-10 * theirs.abs(),
            _ => ours == theirs,
        }
    }

    #[derive(serde::Deserialize)]
    struct Recording {
        scale: f64,
        answers: Vec<Answer>,
    }

    #[derive(serde::Deserialize)]
    struct Answer {
        columns: Vec<String>,
        rows: Vec<Vec<Value>>,
    }

    #[test]
    fn every_answer_is_the_recorded_one() {
        let recording: Recording = serde_json::from_str(include_str!("answers.json")).unwrap();
        assert_eq!(recording.answers.len(), queries::ALL.len());
        let db = Database::generate(recording.scale);
        for ((query, expected), number) in queries::ALL.iter().zip(recording.answers).zip(1..) {
            let answer = query(&db).run().unwrap();
            assert_eq!(answer.shape(), (expected.rows.len(), expected.columns.len()), "q{number}");
            let rows = serde_json::to_value(&answer).unwrap();
            for (position, values) in expected.rows.iter().enumerate() {
                let row = &rows[position];
                let mut cells = expected.columns.iter().zip(values);
                assert!(cells.all(|(name, value)| agree(&row[name], value)), "q{number}: {row}");
            }
        }
    }
}
