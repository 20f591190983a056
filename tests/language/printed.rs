//! Compares printed values, allowing for rounding and for the padding of tables.

/// Each bracket is a word of its own, and a colon ends one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    const BRACKETS: [char; 6] = ['[', ']', '(', ')', '{', '}'];
    let pieces = text.split(|c: char| c.is_whitespace() || ('\u{2500}'..='\u{257f}').contains(&c));
    let pieces =
        pieces.flat_map(|piece| piece.split_inclusive(|c| c == ':' || BRACKETS.contains(&c)));
    let pieces = pieces.flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(BRACKETS).len()))
    });
    pieces.filter(|word| !word.is_empty())
}

/// Floats may differ by a millionth, or by `tolerance`.
pub fn same(a: &str, b: &str, tolerance: f64) -> bool {
    let float = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains(['.', 'e']));
    let are_close = |(a, b): (f64, f64)| (a - b).abs() <= tolerance.max(1e-6 * a.abs());
    words(a).count() == words(b).count()
        && words(a)
            .zip(words(b))
            .all(|(a, b)| a == b || float(a).zip(float(b)).is_some_and(are_close))
}

#[test]
fn allows_only_rounding() {
    assert!(same("[0.3333333 1]", "[0.33333333333  1]", 0.0));
    for other in ["[0.34 1]", "[0.3333333 1.0]", "(0.3333333 1)", "[0.3333333]"] {
        assert!(!same("[0.3333333 1]", other, 0.0), "{other}");
    }
}
