//! A column file that stands alone: one segment, then its symbols and its list of blocks.

use std::path::Path;
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::column_reader::ColumnReader;
use super::column_writer::Coded;
use super::disk::{self, Output};
use super::format::{Footer, Heading, Magic, cannot, damaged};
use crate::data::{Column, Interner, Sym};
use crate::runtime::{Context, Result};
use crate::store::file;

pub(crate) fn save(ctx: &Context, column: &Column, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(cannot("write", path))?;
    let draft = path.with_file_name(format!(".{}.draft", disk::new_id()));
    let saved = write(ctx, column, &draft).and_then(|()| disk::rename(&draft, &path));
    saved.inspect_err(|_| _ = disk::remove(&draft))?;
    path.parent().map_or(Ok(()), disk::sync_dir)
}

fn write(ctx: &Context, column: &Column, path: &Path) -> Result<()> {
    let (mut output, mut interner) = (Output::create(path)?, Interner::default());
    let file = Coded::new(ctx, column, &mut interner)?.write(ctx, String::new(), &mut output)?;
    let start = file.len;
    output.write(&Magic::COLUMN.seal(&Footer {
        column: Heading { name: "".into(), dtype: column.dtype() },
        rows: column.len() as u64,
        symbols: interner.added().iter().map(Sym::to_string).collect(),
        file,
    }))?;
    output.write(&start.to_le_bytes()).and_then(|()| output.sync())
}

pub(crate) fn load(ctx: &Context, path: &Path) -> Result<Column> {
    checked(ctx, path, file::copy(path, u64::MAX).map_err(cannot("read", path))?)
}

pub(crate) fn map(ctx: &Context, path: &Path) -> Result<Column> {
    checked(ctx, path, file::map(path, u64::MAX).map_err(cannot("read", path))?)
}

fn checked(ctx: &Context, path: &Path, bytes: Buffer) -> Result<Column> {
    Magic::COLUMN.check(path, &bytes)?;
    let footer = bytes
        .split_last_chunk()
        .and_then(|(rest, start)| rest.get(u64::from_le_bytes(*start) as usize..));
    let footer = footer.ok_or_else(|| damaged(path, "it is cut short, or belongs to a table"))?;
    let Footer { column, rows, symbols, file } = Magic::COLUMN.unseal(path, footer)?;
    let symbols = Interner::listing(Arc::default(), symbols.iter().map(String::as_str));
    let symbols = symbols
        .filter(|_| file.has_rows(rows))
        .ok_or_else(|| damaged(path, "its footer is malformed"))?;
    let blocks = 0..file.blocks.len();
    let reader =
        ColumnReader::new(path.into(), column.dtype, rows as usize, file).with_bytes(bytes);
    ctx.sized_for(rows as usize)
        .map(blocks.clone(), |block| reader.block(block, &symbols).map(drop))?;
    reader.run(blocks, &symbols)
}
