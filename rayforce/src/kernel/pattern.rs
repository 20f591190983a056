//! Globs and SQL patterns, on one matcher.

use std::ops::RangeInclusive;

use memchr::memmem::Finder;
use rayforce_syntax::Builtin;

use super::{Kernel, Operand};
use crate::data::{Mask, Texts, Value, same_bytes};

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    let sql = matches!(builtin, Builtin::SqlLike | Builtin::SqlIlike);
    let ignore_case = matches!(builtin, Builtin::Ilike | Builtin::SqlIlike);
    let compile = move |source: &str| match ignore_case {
        true => Pattern::new(&fold_case(source).collect::<String>(), sql),
        false => Pattern::new(source, sql),
    };
    let constant = operands[1].constant.and_then(Value::as_str).map(compile);
    Kernel::new(move |call, out| {
        let (texts, sources) = (&call.args[0].texts, &call.args[1].texts);
        let (len, mut folded) = (out.len(), String::new());
        out.bits = match &constant {
            Some(pattern) if !ignore_case => pattern.matching(texts, len),
            _ => texts.passing(Mask::first(len), |lane, text| {
                let mut text = text;
                if ignore_case {
                    folded.clear();
                    folded.extend(fold_case(as_str(text)));
                    text = folded.as_bytes();
                }
                match &constant {
                    Some(pattern) => pattern.matches(text),
                    None => compile(sources.str(lane)).matches(text),
                }
            }),
        };
    })
}

/// One character for each, so that `?` counts the same in either case.
fn fold_case(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        'ς' => 'σ',
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ => c.to_lowercase().next().unwrap_or(c),
    })
}

/// The runs between stars. Each has a fixed number of characters, so taking the earliest match of
/// each in turn is never wrong and nothing backtracks.
struct Pattern {
    first: Run,
    later: Vec<Run>,
}

struct Run {
    items: Vec<Item>,
    /// Set when every item is a plain character.
    literal: Option<Finder<'static>>,
}

enum Item {
    Char(char),
    /// `?` is the negation of no ranges.
    Class {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
}

impl Pattern {
    fn new(source: &str, sql: bool) -> Pattern {
        let (star, one) = if sql { ('%', '_') } else { ('*', '?') };
        let chars: Vec<char> = source.chars().collect();
        let last_close = chars.iter().rposition(|&c| c == ']');
        let (mut runs, mut items, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(&c) = chars.get(at) {
            at += 1;
            if c == star {
                runs.push(Run::new(std::mem::take(&mut items)));
            } else if c == one {
                items.push(Item::Class { ranges: Vec::new(), negated: true });
            } else if sql && c == '\\' && at < chars.len() {
                items.push(Item::Char(chars[at]));
                at += 1;
            } else if !sql
                && c == '['
                && let Some((class, used)) =
                    last_close.and_then(|last| Item::class(chars.get(at..=last)?))
            {
                items.push(class);
                at += used;
            } else {
                items.push(Item::Char(c));
            }
        }
        runs.push(Run::new(items));
        Pattern { first: runs.remove(0), later: runs }
    }

    /// First rules out the lanes that lack its plain start, or else its longest plain run.
    fn matching(&self, texts: &Texts<'_>, len: usize) -> Mask {
        let plain = |run: &'_ Run| run.literal.as_ref().map_or(0, |literal| literal.needle().len());
        let inner =
            self.later[..self.later.len().saturating_sub(1)].iter().max_by_key(|run| plain(run));
        let candidates = match (&self.first.literal, inner.and_then(|run| run.literal.as_ref())) {
            (Some(start), _) if !start.needle().is_empty() => {
                texts.starting_with(len, start.needle())
            }
            (_, Some(finder)) if !finder.needle().is_empty() => texts.may_hold(len, finder),
            _ => Mask::first(len),
        };
        texts.passing(candidates, |_, text| self.matches(text))
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(mut rest) = self.first.strip_prefix(text) else { return false };
        let Some((last, middle)) = self.later.split_last() else { return rest.is_empty() };
        for run in middle {
            let Some(after) = run.skip_past(rest) else { return false };
            rest = after;
        }
        last.ends(rest)
    }
}

impl Item {
    /// The class that follows a `[`, and its length. A `]` in first place is a member.
    fn class(chars: &[char]) -> Option<(Item, usize)> {
        let negated = chars.first() == Some(&'!');
        let start = usize::from(negated);
        let close = start + 1 + chars.get(start + 1..)?.iter().position(|&c| c == ']')?;
        let (mut members, mut ranges) = (&chars[start..close], Vec::new());
        while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = members {
            ranges.push(*low..=*high);
            members = rest;
        }
        Some((Item::Class { ranges, negated }, close + 1))
    }

    fn accepts(&self, c: char) -> bool {
        match self {
            Item::Char(wanted) => c == *wanted,
            Item::Class { ranges, negated } => {
                ranges.iter().any(|range| range.contains(&c)) != *negated
            }
        }
    }
}

fn as_str(text: &[u8]) -> &str {
    std::str::from_utf8(text).unwrap_or_default()
}

impl Run {
    fn new(items: Vec<Item>) -> Run {
        let plain = |item: &Item| if let Item::Char(c) = item { Some(*c) } else { None };
        let literal: Option<String> = items.iter().map(plain).collect();
        Run { literal: literal.map(|text| Finder::new(&text).into_owned()), items }
    }

    fn eat(&self, chars: &mut std::str::Chars<'_>) -> bool {
        self.items.iter().all(|item| chars.next().is_some_and(|c| item.accepts(c)))
    }

    #[inline(always)]
    fn strip_prefix<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        if let Some(literal) = &self.literal {
            let (start, rest) = text.split_at_checked(literal.needle().len())?;
            return same_bytes(start, literal.needle()).then_some(rest);
        }
        let mut chars = as_str(text).chars();
        self.eat(&mut chars).then_some(chars.as_str().as_bytes())
    }

    fn skip_past<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        if let Some(literal) = &self.literal {
            return Some(&text[literal.find(text)? + literal.needle().len()..]);
        }
        let text = as_str(text);
        text.char_indices().find_map(|(at, _)| {
            let mut chars = text[at..].chars();
            self.eat(&mut chars).then_some(chars.as_str().as_bytes())
        })
    }

    #[inline(always)]
    fn ends(&self, text: &[u8]) -> bool {
        if let Some(literal) = &self.literal {
            let start = text.len().saturating_sub(literal.needle().len());
            return same_bytes(&text[start..], literal.needle());
        }
        let mut chars = as_str(text).chars();
        self.items.iter().rev().all(|item| chars.next_back().is_some_and(|c| item.accepts(c)))
    }
}
