//! String functions. Lengths are in bytes; positions are in characters.

use memchr::memmem;
use rayforce_syntax::Builtin;

use super::exact::widen;
use super::{Kernel, Operand};
use crate::data::word::Bounds;
use crate::runtime::{Result, bail};

/// The longest string that `concat` and `replace` make. Repeated, they grow exponentially.
const MAX_TEXT_BYTES: usize = 1 << 30;

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    match builtin {
        Builtin::Strlen => Kernel::new(|call, out| {
            let lengths = out.words_mut::<u64>().iter_mut().enumerate();
            lengths.for_each(|(lane, len)| *len = call.args[0].texts.get(lane).len() as u64);
        })
        .bounded(Bounds::new(0, i64::MAX)),
        Builtin::Upper => recase(<[u8]>::make_ascii_uppercase, str::to_uppercase),
        Builtin::Lower => recase(<[u8]>::make_ascii_lowercase, str::to_lowercase),
        Builtin::Trim => Kernel::new(|call, out| {
            (0..out.len())
                .for_each(|lane| out.texts.push(call.args[0].texts.str(lane).trim().as_bytes()));
        }),
        Builtin::Substr => {
            let start_type = operands[1].dtype;
            Kernel::new(move |call, out| {
                let (starts, lens) = (call.args[1].words::<u64>(), call.args[2].words::<i64>());
                for lane in 0..out.len() {
                    let text = call.args[0].texts.get(lane);
                    let rest = &text
                        [char_offset(text, widen(start_type, starts[lane]).max(1) as usize - 1)..];
                    out.texts.push(&rest[..char_offset(rest, lens[lane] as usize)]);
                }
            })
        }
        Builtin::StrFind => Kernel::new(|call, out| {
            for lane in 0..out.len() {
                let text = call.args[0].texts.get(lane);
                match memmem::find(text, call.args[1].texts.get(lane)) {
                    Some(at) => out.words_mut()[lane] = char_starts(&text[..at]).count() as u64,
                    None => out.valid.set(lane, false),
                }
            }
        })
        .making_nulls(true),
        Builtin::Replace => build(|[text, from, to], out| {
            let (mut done, start) = (0, out.len());
            for at in memmem::find_iter(text, from).take_while(|_| !from.is_empty()) {
                append(out, start, [&text[done..at], to])?;
                done = at + from.len();
            }
            append(out, start, [&text[done..], &[]])
        }),
        _ => build(|texts, out| append(out, out.len(), texts)),
    }
}

fn char_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80)
}

/// Where character number `index` starts, or the end.
fn char_offset(text: &[u8], index: usize) -> usize {
    char_starts(text).nth(index).unwrap_or(text.len())
}

fn recase(ascii: fn(&mut [u8]), unicode: fn(&str) -> String) -> Kernel {
    Kernel::new(move |call, out| {
        let texts = &call.args[0].texts;
        for lane in 0..out.len() {
            out.texts.push_with(|out| match texts.get(lane) {
                text if text.is_ascii() => {
                    let start = out.len();
                    out.extend_from_slice(text);
                    ascii(&mut out[start..]);
                }
                _ => out.extend_from_slice(unicode(texts.str(lane)).as_bytes()),
            });
        }
    })
}

fn build<const N: usize>(write: fn([&[u8]; N], &mut Vec<u8>) -> Result<()>) -> Kernel {
    Kernel::fallible(move |call, out| {
        (0..out.len()).try_for_each(|lane| {
            let texts = std::array::from_fn(|arg| call.args[arg].texts.get(lane));
            out.texts.push_with(|out| if call.live.get(lane) { write(texts, out) } else { Ok(()) })
        })
    })
}

/// Adds to the string that began at `start`.
fn append(out: &mut Vec<u8>, start: usize, [a, b]: [&[u8]; 2]) -> Result<()> {
    if out.len() - start + a.len() + b.len() > MAX_TEXT_BYTES {
        bail!(Limit, "a computed string may have {MAX_TEXT_BYTES} bytes");
    }
    out.extend_from_slice(a);
    out.extend_from_slice(b);
    Ok(())
}
