//! Rayfall text: its lexer, and a reader of one expression at a time.

use crate::error::refuse;
use crate::literal::{check_name, is_numeric};
use crate::{Bracket, Lexed, Node, Span, SyntaxError, Token, parse_next};

/// A range of bytes in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSpan {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span for ByteSpan {
    fn to(self, end: ByteSpan) -> ByteSpan {
        ByteSpan { start: self.start, end: end.end }
    }
}

/// Reads the top-level expressions of a text. After an error it goes on from the next token, so a
/// caller that wants to recover skips to a new line first.
///
/// ```
/// use rayforce_syntax::Reader;
///
/// let mut reader = Reader::new("(+ 1 2) (sum [1");
/// assert_eq!(reader.next().unwrap().unwrap().as_call().unwrap().0, "+");
/// assert_eq!(reader.offset(), 7);
/// assert!(reader.next().unwrap().unwrap_err().unfinished);
/// ```
pub struct Reader<'t>(Lexer<'t>);

impl<'t> Reader<'t> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'t str) -> Reader<'t> {
        Reader::starting_at(text, 0)
    }

    /// Starts at an [`offset`](Self::offset) that an earlier reader of `text` reached.
    pub fn starting_at(text: &'t str, at: usize) -> Reader<'t> {
        Reader(Lexer { text, at })
    }

    /// How many bytes it has read.
    pub fn offset(&self) -> usize {
        self.0.at
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Node<ByteSpan>, SyntaxError<ByteSpan>>;

    fn next(&mut self) -> Option<Self::Item> {
        parse_next(&mut self.0)
    }
}

struct Lexer<'t> {
    text: &'t str,
    at: usize,
}

impl Iterator for Lexer<'_> {
    type Item = Lexed<ByteSpan>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take_while(char::is_whitespace);
        while self.rest().starts_with(';') {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
        let start = self.at;
        let first = self.advance()?;
        Some(self.token(first, start).map(|token| (token, self.since(start))))
    }
}

impl<'t> Lexer<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> ByteSpan {
        ByteSpan { start, end: self.at }
    }

    fn advance(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn token(&mut self, first: char, start: usize) -> Result<Token, SyntaxError<ByteSpan>> {
        let in_word = |c: char| !c.is_whitespace() && !"()[]{}\"';:,".contains(c);
        for bracket in Bracket::ALL {
            if first == bracket.opening() {
                return Ok(Token::Open(bracket));
            } else if first == bracket.closing() {
                return Ok(Token::Close(bracket));
            }
        }
        match first {
            ':' => Ok(Token::Colon),
            ',' => refuse!(Parse, self.since(start), "items are separated by spaces, not commas"),
            '"' => self.string(start).map(Token::Str),
            '\'' => {
                let symbol = self.take_while(in_word);
                match check_name(symbol) {
                    Ok(()) => Ok(Token::Symbol(symbol.to_owned())),
                    Err(message) => refuse!(Parse, self.since(start), "{message}"),
                }
            }
            _ => {
                let has_clock = is_numeric(&self.text[start..]);
                self.take_while(|c| in_word(c) || (has_clock && c == ':'));
                Ok(Token::Word(self.text[start..self.at].to_owned()))
            }
        }
    }

    fn string(&mut self, start: usize) -> Result<String, SyntaxError<ByteSpan>> {
        let unclosed = |span| SyntaxError::unfinished(span, "this string is never closed");
        // Bytes, since several octal escapes may spell one character.
        let mut bytes = Vec::new();
        loop {
            bytes.extend(self.take_while(|c| c != '"' && c != '\\').bytes());
            let escape = self.at;
            if self.advance().ok_or_else(|| unclosed(self.since(start)))? == '"' {
                break;
            }
            let byte = match self.advance().ok_or_else(|| unclosed(self.since(start)))? {
                'n' => Some(b'\n'),
                't' => Some(b'\t'),
                'r' => Some(b'\r'),
                same @ ('"' | '\\') => Some(same as u8),
                '0'..='7' => {
                    let more = self.rest().bytes().take(2);
                    self.at += more.take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                    u8::from_str_radix(&self.text[escape + 1..self.at], 8).ok()
                }
                _ => None,
            };
            match byte {
                Some(byte) => bytes.push(byte),
                None => {
                    let written = &self.text[escape..self.at];
                    refuse!(Parse, self.since(escape), "`{written}` is not an escape")
                }
            }
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(text),
            Err(_) => refuse!(Parse, self.since(start), "this string's escapes are not UTF-8"),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::{ErrorClass, Literal, MAX_DEPTH, NodeKind};

    pub(crate) fn read(text: &str) -> Node<ByteSpan> {
        Reader::new(text).next().unwrap().unwrap()
    }

    fn error(text: &str) -> SyntaxError<ByteSpan> {
        Reader::new(text).find_map(Result::err).expect(text)
    }

    #[test]
    fn reads_expressions_with_their_spans() {
        let text = "; note\n(f 'a) {at:08:15:00 \"k 2\": [x]} ; end";
        let nodes: Vec<_> = Reader::new(text).map(Result::unwrap).collect();
        let sources: Vec<_> = nodes.iter().map(|n| &text[n.span.start..n.span.end]).collect();
        assert_eq!(sources, ["(f 'a)", "{at:08:15:00 \"k 2\": [x]}"]);
        assert_eq!(nodes[1], read("{ at : 08:15:00.000 \"k 2\":[ x ] }"));
        let NodeKind::Literal(string) = read(r#""a\n\"\101\303\251""#).kind else { panic!() };
        assert_eq!(string, Literal::Str("a\n\"Aé".into()));
    }

    #[test]
    fn tells_unfinished_input_from_mistakes() {
        for text in ["(+ 1", "[1 2", "{a", "{a:", "\"abc", "(f \"a\\"] {
            assert!(error(text).unfinished, "{text}");
        }
        for text in ["(+ 1]", ")", "(f 1,", "{a 1", "{a:}", "{1: 2}", "\"\\q", "\"\\377\"", "(1a"] {
            let error = error(text);
            assert_eq!((error.class, error.unfinished), (ErrorClass::Parse, false), "{text}");
        }
    }

    #[test]
    fn limits_nesting() {
        read(&("(".repeat(MAX_DEPTH) + &")".repeat(MAX_DEPTH)));
        assert_eq!(error(&"(".repeat(100_000)).class, ErrorClass::Limit);
    }
}
