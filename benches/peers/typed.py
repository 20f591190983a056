"""Builds the engine, and a program that has each query's text in `rayfall!`."""

import json
import shutil
import subprocess
from pathlib import Path

import polars as pl

from datasets import Shape
from suites import SUITES, Query, Suite

ROOT = Path(__file__).resolve().parents[2]
CRATE = ROOT / "target" / "yardstick"
TYPES = {pl.Int64: "i64", pl.Float64: "f64", pl.Categorical: "Sym", pl.String: "String"}
TYPES |= {pl.Date: "Date", pl.Datetime: "Timestamp"}


def rust_of(query: Query) -> str:
    return f"rayfall!({query.rayfall}).run()?" if query.rust is None else query.rust


def table_source(name: str, table: pl.DataFrame) -> str:
    def field(column: pl.Series) -> str:
        kind = TYPES[column.dtype.base_type()]
        return f"r#{column.name}: " + (f"Option<{kind}>" if column.has_nulls() else kind)

    row = name.title()
    return f"""
    #[derive(Table)]
    struct {row} {{ {", ".join(map(field, table))} }}
    let {name} = if wanted.contains(&"{name}") {{ {row}::read_csv(folder.join("{name}.csv"))? }}
        else {{ Table::default() }};"""


def suite_source(name: str, suite: Suite) -> str:
    tables = "".join(table_source(*pair) for pair in suite.data(Shape(rows=100_000)).items())
    arms = "".join(
        f'\n            "{q.name}" => {{ {q.setup.rust} serve(|| Ok({rust_of(q)}))? }}'
        for q in suite.queries
        if rust_of(q)
    )
    return f"""
fn {name}(folder: &Path, wanted: &[&str]) -> rayforce::Result<()> {{{tables}
    loop {{
        match request().as_str() {{{arms}
            _ => return Ok(()),
        }}
    }}
}}
"""


def write_crate() -> None:
    suites = {name: suite for name, suite in SUITES.items() if any(map(rust_of, suite.queries))}
    arms = "".join(f'"{name}" => {name}(Path::new(args[2]), &args[3..]), ' for name in suites)
    files = {
        "Cargo.toml": f"""[workspace]
[package]
name = "typed"
edition = "2024"
[dependencies]
rayforce = {{ path = {json.dumps(str(ROOT / "rayforce"))}, features = ["cli", "parquet"] }}
""",
        "src/driver.rs": Path(__file__).with_name("driver.rs").read_text(),
        "src/main.rs": f"""mod driver;
use driver::*;
use rayforce::prelude::*;
use std::path::Path;

fn main() -> rayforce::Result<()> {{
    let args = Vec::from_iter(std::env::args());
    let args = Vec::from_iter(args.iter().map(String::as_str));
    match args[1] {{ {arms}_ => Ok(()) }}
}}
{"".join(suite_source(*pair) for pair in suites.items())}""",
    }
    (CRATE / "src").mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "Cargo.lock", CRATE)
    for name, text in files.items():
        (CRATE / name).write_text(text)


def build() -> Path:
    """Gives the directory of the two programs, `rayforce` and `typed`."""
    write_crate()
    subprocess.run(["cargo", "build", "--release", "-p", "typed", "-p", "rayforce"], cwd=CRATE, check=True)
    return CRATE / "target" / "release"
