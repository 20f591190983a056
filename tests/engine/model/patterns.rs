//! Globs and SQL patterns, matched by backtracking.

pub const SAMPLES: &[&str] = &[
    "", "*", "a*", "*B", "*a*", "?", "??*", "a?*c", "*a*b*", "[a-c]*", "[!a]*", "*[1é]", "É*", "%",
    "a%", "%B", "%a%", "_", "__%", "a_%c", "%a%b%", "%\\%", "a\\_b", "ab",
];

pub enum Piece {
    AnyText,
    /// One character within these ranges or, if negated, outside them.
    Class {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
}

const ANY_CHAR: Piece = Piece::Class { ranges: Vec::new(), negated: true };

fn exactly(char: char) -> Piece {
    Piece::Class { ranges: vec![(char, char)], negated: false }
}

pub fn glob(pattern: &str) -> Vec<Piece> {
    let mut chars = pattern.chars().peekable();
    let piece = || {
        Some(match chars.next()? {
            '*' => Piece::AnyText,
            '?' => ANY_CHAR,
            '[' => {
                let (negated, mut ranges) = (chars.next_if_eq(&'!').is_some(), Vec::new());
                while let Some(low) = chars.next().filter(|&char| char != ']') {
                    ranges.push((
                        low,
                        chars.next_if_eq(&'-').and_then(|_| chars.next()).unwrap_or(low),
                    ));
                }
                Piece::Class { ranges, negated }
            }
            char => exactly(char),
        })
    };
    std::iter::from_fn(piece).collect()
}

pub fn sql(pattern: &str) -> Vec<Piece> {
    let mut chars = pattern.chars();
    let piece = || {
        Some(match chars.next()? {
            '%' => Piece::AnyText,
            '_' => ANY_CHAR,
            '\\' => exactly(chars.next()?),
            char => exactly(char),
        })
    };
    std::iter::from_fn(piece).collect()
}

pub fn matches(pattern: &[Piece], text: &str) -> bool {
    let mut rest = text.chars();
    match (pattern, rest.next()) {
        ([], first) => first.is_none(),
        ([Piece::AnyText, later @ ..], first) => {
            matches(later, text) || first.is_some() && matches(pattern, rest.as_str())
        }
        ([Piece::Class { ranges, negated }, later @ ..], first) => first.is_some_and(|char| {
            ranges.iter().any(|(low, high)| (*low..=*high).contains(&char)) != *negated
                && matches(later, rest.as_str())
        }),
    }
}
