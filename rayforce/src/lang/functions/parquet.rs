//! Parquet files.

use super::files::{readable, writable};
use super::{arguments, natives};
use crate::data::Value;
use crate::lang::Session;
use crate::runtime::Result;
use crate::store::parquet::{self, ParquetFile, ParquetOptions};

natives! {
    ".parquet.read" [1] read, "`(.parquet.read path)`: the table in a Parquet file, whose columns are read when wanted.";
    ".parquet.write" [2] write, "`(.parquet.write t path)`: replaces a Parquet file.";
}

fn read(session: &mut Session, args: &[Value]) -> Result<Value> {
    Ok(Value::Table(ParquetFile::open(readable(session, &args[0])?, &[])?.frame()))
}

fn write(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, path) = (arguments::table(&args[0])?, writable(session, &args[1])?);
    parquet::write(&session.context(), table, path, &ParquetOptions::new()).map(|()| Value::I64(0))
}
