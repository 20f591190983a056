//! `ser` and `de`.

use super::arguments::{as_vector, symbols};
use super::files::bytes;
use super::natives;
use crate::data::bytes::values::{decode, encode, malformed};
use crate::data::{Column, Function, Sym, Value};
use crate::lang::callable::Callee;
use crate::lang::{Session, code};
use crate::runtime::{Result, bail};

natives! {
    "ser" [1] serialize, "`(ser x)`: the bytes of any value, lambdas included.";
    "de" [1] deserialize, "`(de bytes)`: the value that `ser` gave them for.";
}

/// Its last byte is the version of the format. A checksum follows it.
const MAGIC: &[u8] = b"RAY\x01";

fn serialize(session: &mut Session, args: &[Value]) -> Result<Value> {
    let body = encode(&session.context(), &args[0], &describe)?;
    Ok(Column::from([MAGIC, &crc32fast::hash(&body).to_le_bytes(), &body].concat()).into())
}

fn deserialize(session: &mut Session, args: &[Value]) -> Result<Value> {
    let sealed = bytes(&args[0])?.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
    let (_, body) = sealed
        .filter(|(sum, body)| crc32fast::hash(body).to_le_bytes() == **sum)
        .ok_or_else(malformed)?;
    decode(body, &mut |description| rebuild(session, &description).ok_or_else(malformed))
}

/// A builtin's name; or a lambda's code, and the names and values of what it captured.
fn describe(function: &Function) -> Result<Value> {
    let function = Value::Function(function.clone());
    match Callee::of(&function) {
        Some(Callee::Closure { lambda, captured, .. }) => {
            let names = |names: &[Sym]| Value::Vector(names.iter().cloned().collect());
            let body = lambda.body.iter().map(|node| code::quote(node, &lambda.source));
            let body = Value::list(body.collect::<Result<Vec<_>>>()?);
            Ok(Value::list([
                names(&lambda.params),
                body,
                names(&lambda.captures),
                Value::list(captured.to_vec()),
            ]))
        }
        callee if let Some(name) = callee.and_then(Callee::builtin_name) => {
            Ok(Value::Sym(name.into()))
        }
        _ => bail!(Type, "the Rust function {function} cannot be serialized"),
    }
}

/// It makes a lambda, and runs none of its code.
fn rebuild(session: &mut Session, description: &Value) -> Option<Value> {
    if let Some(name) = description.as_sym() {
        return super::named(name);
    }
    let [params, body, names, values] =
        as_vector(description)?.iter().collect::<Vec<_>>().try_into().ok()?;
    let (lambda, source) = code::lambda_of(&symbols(&params).ok()?, as_vector(&body)?);
    let captured: Vec<_> =
        symbols(&names).ok()?.into_iter().zip(as_vector(&values)?.iter()).collect();
    session.evaluate(&lambda, &source, &captured).ok()
}
