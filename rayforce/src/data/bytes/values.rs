//! Any value as bytes: a list of tokens in which a container follows its items, so that reading
//! them needs no recursion.

use std::sync::Arc;

use arrow_buffer::Buffer;
use serde::{Deserialize, Serialize, Serializer};

use super::{aligned, dtype_named, name_of_dtype};
use crate::data::{Column, DataType, Dict, Frame, Function, Interner, Layout, Sym, Value};
use crate::runtime::{Context, RayError, Result, Scratch, bail, error};

#[derive(Serialize, Deserialize)]
enum Token<'b> {
    Null(String),
    Word(String, u64),
    Bytes(String, #[serde(borrow)] Blob<'b>),
    Name(&'b str),
    Atoms { dtype: String, len: u64, symbols: Vec<&'b str>, buffers: Vec<Blob<'b>> },
    List { dtype: String, len: u64 },
    Dict,
    Table(Vec<&'b str>),
    Function,
}

/// Bytes that are written at once, and not one by one as a slice is.
#[derive(Deserialize)]
struct Blob<'b>(&'b [u8]);

impl Serialize for Blob<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Turns a function into a value that is plain data.
type Describe<'f> = &'f dyn Fn(&Function) -> Result<Value>;

pub(super) fn refuse_function(_: &Function) -> Result<Value> {
    bail!(Type, "a function cannot be stored in a column")
}

pub(crate) fn malformed() -> RayError {
    error!(Domain, "these bytes are not a serialized value")
}

pub(crate) fn encode(ctx: &Context, value: &Value, describe: Describe) -> Result<Buffer> {
    let mut encoder = Encoder { ctx, describe, bytes: ctx.scratch(0)?, len: 0 };
    encoder.value(value)?;
    encoder.bytes.truncate(encoder.len);
    Ok(encoder.bytes.freeze())
}

struct Encoder<'e> {
    ctx: &'e Context<'e>,
    describe: Describe<'e>,
    /// From the pool: a list that holds one value many times is small in memory, but not here.
    bytes: Scratch<u8>,
    len: usize,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Value) -> Result<()> {
        let dtype = || name_of_dtype(value.dtype());
        let token = match value {
            Value::Name(name) => Token::Name(name),
            Value::Vector(items) => return self.column(items),
            Value::Dict(dict) => {
                self.column(dict.keys())?;
                self.column(dict.values()).map(|()| Token::Dict)?
            }
            Value::Table(table) => {
                table.columns()?.iter().try_for_each(|column| self.column(column))?;
                Token::Table(table.fields().iter().map(|field| field.name.as_str()).collect())
            }
            Value::Handle(handle) => {
                bail!(Type, "a {} cannot be serialized; save it", handle.kind())
            }
            Value::Function(function) => {
                self.value(&(self.describe)(function)?).map(|()| Token::Function)?
            }
            _ if let Some(word) = value.word() => Token::Word(dtype(), word),
            _ if let Some(bytes) = value.bytes() => Token::Bytes(dtype(), Blob(bytes)),
            _ => Token::Null(dtype()),
        };
        self.push(&token)
    }

    fn column(&mut self, items: &Column) -> Result<()> {
        self.ctx.check_cancelled()?;
        let (dtype, len) = (name_of_dtype(items.dtype()), items.len() as u64);
        if Layout::of(items.dtype()) == Layout::Boxed {
            items.iter().try_for_each(|item| self.value(&item))?;
            return self.push(&Token::List { dtype, len });
        }
        let mut interner = Interner::default();
        let coded = items.coded(self.ctx, &mut interner)?;
        let buffers = coded.to_buffers(self.ctx, coded.least_width())?;
        let buffers = buffers.iter().map(|buffer| Blob(buffer)).collect();
        let symbols = interner.added().iter().map(Sym::as_str).collect();
        self.push(&Token::Atoms { dtype, len, symbols, buffers })
    }

    fn push(&mut self, token: &Token) -> Result<()> {
        loop {
            if let Ok(written) = postcard::to_slice(token, &mut self.bytes[self.len..]) {
                self.len += written.len();
                return Ok(());
            }
            let mut larger = self.ctx.scratch(2 * self.bytes.len() + 256)?;
            larger[..self.len].copy_from_slice(&self.bytes[..self.len]);
            self.bytes = larger;
        }
    }
}

/// `rebuild` turns a description back into its function.
pub(crate) fn decode(
    mut bytes: &[u8],
    rebuild: &mut dyn FnMut(Value) -> Result<Value>,
) -> Result<Value> {
    let mut stack = Vec::new();
    while !bytes.is_empty() {
        let token;
        (token, bytes) = postcard::take_from_bytes(bytes).map_err(|_| malformed())?;
        let value = match token {
            Token::Function => rebuild(stack.pop().ok_or_else(malformed)?)?,
            token => build(token, &mut stack).ok_or_else(malformed)?,
        };
        if value.nesting() > rayforce_syntax::MAX_DEPTH {
            bail!(Limit, "a value may nest {} deep", rayforce_syntax::MAX_DEPTH);
        }
        stack.push(value);
    }
    stack.pop().filter(|_| stack.is_empty()).ok_or_else(malformed)
}

fn build(token: Token, stack: &mut Vec<Value>) -> Option<Value> {
    let mut pop = |count: usize| Some(stack.split_off(stack.len().checked_sub(count)?));
    let column = |value| if let Value::Vector(items) = value { Some(items) } else { None };
    Some(match token {
        Token::Null(dtype) => Value::Null(dtype_named(&dtype)?),
        Token::Word(dtype, word) => {
            Some(Value::from_word(dtype_named(&dtype)?, word)).filter(|atom| !atom.is_null())?
        }
        Token::Bytes(dtype, Blob(bytes)) => {
            let dtype = dtype_named(&dtype)?;
            Some(Value::from_bytes(dtype, bytes))
                .filter(|atom| atom.dtype() == dtype && atom.bytes() == Some(bytes))?
        }
        Token::Name(name) => Value::Name(name.into()),
        Token::Atoms { dtype, len, symbols, buffers } => {
            let dtype = dtype_named(&dtype).filter(|&dtype| Layout::of(dtype) != Layout::Boxed)?;
            let buffers: Vec<_> = buffers.iter().map(|blob| aligned(blob.0)).collect();
            let symbols = Interner::listing(Arc::default(), symbols.into_iter())?;
            Column::from_buffers(dtype, len.try_into().ok()?, &buffers, &symbols)?.into()
        }
        Token::List { dtype, len } => match (dtype_named(&dtype)?, pop(len.try_into().ok()?)?) {
            (DataType::Any, items) => Value::list(items),
            (dtype, items) => Column::from_values(dtype, items).ok()?.into(),
        },
        Token::Dict => {
            let [keys, values] = pop(2)?.try_into().ok()?;
            Value::Dict(Dict::new(column(keys)?, column(values)?).ok()?)
        }
        Token::Table(names) => {
            let columns = pop(names.len())?.into_iter().map(column).collect::<Option<Vec<_>>>()?;
            Value::Table(Frame::new(names.into_iter().map(Sym::from).zip(columns)).ok()?)
        }
        Token::Function => return None,
    })
}
