//! Glues Rust's tokens back into Rayfall's words.
//!
//! The grammar alone decides what joins. Positions, where the compiler gives them, only refuse what
//! Rayfall text would read in another way.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use rayforce_syntax::{Bracket, Builtin, TABLE_FORMS, Token, graph_forms};
use syn::ext::IdentExt;
use syn::{Error, Lit, Result};

/// Heads of the forms that are neither builtins nor tables.
const FORMS: [&str; 5] = ["as", "list", "scalar", "exists", ".graph.where"];

/// A query's tokens. The span of each, and the index of each host value, is its position.
#[derive(Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    /// The Rust tokens that each is made of, less the `#` of a host value. Never empty.
    pub sources: Vec<Vec<TokenTree>>,
}

impl Tokens {
    pub fn lex(input: TokenStream) -> Result<Tokens> {
        let mut tokens = Tokens::default();
        tokens.sequence(input, false)?;
        Ok(tokens)
    }

    fn push(&mut self, token: Token, source: &[TokenTree]) {
        self.tokens.push(token);
        self.sources.push(source.to_vec());
    }

    fn sequence(&mut self, input: TokenStream, mut at_head: bool) -> Result<()> {
        let mut trees = Vec::new();
        flatten(input, &mut trees);
        let mut rest = &trees[..];
        while !rest.is_empty() {
            rest = &rest[self.next(rest, at_head)?..];
            at_head = false;
        }
        Ok(())
    }

    /// Reads one token or group from the start of `trees`, and says how many it took.
    fn next(&mut self, trees: &[TokenTree], at_head: bool) -> Result<usize> {
        let first = &trees[0];
        let after_into =
            matches!(&self.tokens[..], [.., Token::Word(key), Token::Colon] if key == "into");
        match first {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => self.host(trees, 1),
            TokenTree::Group(group) => self.group(group).map(|()| 1),
            TokenTree::Ident(_) if after_into => self.host(trees, rust_path(trees)),
            TokenTree::Literal(literal) if !is_number(first) => match Lit::new(literal.clone()) {
                Lit::Str(text) if text.suffix().is_empty() => {
                    self.push(Token::Str(text.value()), &trees[..1]);
                    Ok(1)
                }
                _ => refuse(&trees[..1], "Rayfall has no such literal; a symbol is written `'a`"),
            },
            _ if is_punct(first, "#") => match trees.get(1) {
                Some(TokenTree::Ident(_)) => {
                    Ok(1 + self.host(&trees[1..], rust_path(&trees[1..]))?)
                }
                Some(TokenTree::Group(_) | TokenTree::Literal(_)) => {
                    Ok(1 + self.host(&trees[1..], 1)?)
                }
                _ => refuse(&trees[..1], "`#` takes a Rust variable, or an expression in brackets"),
            },
            _ if is_punct(first, ":") => {
                self.push(Token::Colon, &trees[..1]);
                Ok(1)
            }
            _ if is_punct(first, ";") => refuse(&trees[..1], "comments start with `//` here"),
            _ if is_punct(first, ",") => {
                refuse(&trees[..1], "items are separated by spaces, not commas")
            }
            _ => self.word(trees, at_head),
        }
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        let bracket = match group.delimiter() {
            Delimiter::Bracket => Bracket::Square,
            Delimiter::Brace => Bracket::Curly,
            _ => Bracket::Round,
        };
        let source = [TokenTree::Group(group.clone())];
        self.push(Token::Open(bracket), &source);
        self.sequence(group.stream(), bracket == Bracket::Round)?;
        self.push(Token::Close(bracket), &source);
        Ok(())
    }

    fn host(&mut self, trees: &[TokenTree], len: usize) -> Result<usize> {
        if trees.get(len).is_some_and(|next| touch(&trees[len - 1], next) == Some(true)) {
            return refuse(&trees[..=len], "put a Rust expression in brackets, as in `#(f(x))`");
        }
        self.push(Token::Host(self.tokens.len()), &trees[..len]);
        Ok(len)
    }

    fn word(&mut self, trees: &[TokenTree], at_head: bool) -> Result<usize> {
        let is_symbol = is_punct(&trees[0], "'");
        let is_signed = !at_head && is_punct(&trees[0], "-") && trees.get(1).is_some_and(is_number);
        let mut len = match &trees[0] {
            _ if is_symbol => joined(trees, 2, |mark, next| {
                is_punct(mark, ".") || (is_punct(mark, "-") && !is_number(next))
            }),
            first if is_signed || is_number(first) => {
                joined(trees, 1 + usize::from(is_signed), |mark, next| {
                    is_punct(mark, ".:") && is_number(next)
                })
            }
            TokenTree::Ident(_) => {
                let name = joined(trees, 1, |mark, _| is_punct(mark, "."));
                if at_head { name.max(known_head(trees)) } else { name }
            }
            _ => known_head(trees).max(1),
        };
        if trees[..len].windows(2).any(|pair| touch(&pair[0], &pair[1]) == Some(false)) {
            let word = spell(&trees[..len]);
            return refuse(&trees[..len], &format!("the macro would read this as `{word}`"));
        }
        let by_grammar = len;
        while trees.get(len).is_some_and(|next| continues(&trees[len - 1], next)) {
            len += 1;
        }
        let word = spell(&trees[..len]);
        // An unknown head is reported as one.
        if len > by_grammar && !at_head {
            let message = format!(
                "the macro cannot read `{word}` as one word; \
                 write a call such as `(- a b)`, or a string for text"
            );
            return refuse(&trees[..len], &message);
        }
        let token = if is_symbol { Token::Symbol(word[1..].to_owned()) } else { Token::Word(word) };
        self.push(token, &trees[..len]);
        Ok(len)
    }
}

fn refuse<T>(at: &[TokenTree], message: &str) -> Result<T> {
    Err(Error::new_spanned(at.iter().cloned().collect::<TokenStream>(), message))
}

/// Opens the invisible groups that `macro_rules!` makes, except where Rust is expected.
fn flatten(input: TokenStream, trees: &mut Vec<TokenTree>) {
    for tree in input {
        let expects_rust = match &trees[..] {
            [.., TokenTree::Ident(key), colon] if is_punct(colon, ":") => {
                key == "from" || key == "into"
            }
            [.., last] => is_punct(last, "#"),
            [] => false,
        };
        match tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None && !expects_rust => {
                flatten(group.stream(), trees);
            }
            _ => trees.push(tree),
        }
    }
}

fn is_punct(tree: &TokenTree, any_of: &str) -> bool {
    matches!(tree, TokenTree::Punct(punct) if any_of.contains(punct.as_char()))
}

fn is_number(tree: &TokenTree) -> bool {
    let starts_number = |c: char| c.is_ascii_digit() || c == '-';
    matches!(tree, TokenTree::Literal(literal) if literal.to_string().starts_with(starts_number))
}

fn is_part(tree: &TokenTree) -> bool {
    matches!(tree, TokenTree::Ident(_)) || is_number(tree)
}

/// Extends a word of `len` trees by each further mark and part that `joins` takes.
fn joined(
    trees: &[TokenTree],
    len: usize,
    joins: impl Fn(&TokenTree, &TokenTree) -> bool,
) -> usize {
    let len = len.min(trees.len());
    let pairs = trees[len..].chunks_exact(2);
    len + 2 * pairs.take_while(|pair| is_part(&pair[1]) && joins(&pair[0], &pair[1])).count()
}

/// The length of `a::b.c`.
fn rust_path(trees: &[TokenTree]) -> usize {
    let mut len = 1;
    while let [a, b, TokenTree::Ident(_), ..] = &trees[len..]
        && is_punct(a, ":")
        && is_punct(b, ":")
    {
        len += 3;
    }
    joined(trees, len, |mark, _| is_punct(mark, "."))
}

/// The length of the longest builtin or form that `trees` start with, or 0.
fn known_head(trees: &[TokenTree]) -> usize {
    const MOST_TREES: usize = 8;
    let flat =
        trees.iter().take(MOST_TREES).take_while(|tree| !matches!(tree, TokenTree::Group(_)));
    let is_known = |word: String| {
        Builtin::from_name(&word).is_some()
            || FORMS.contains(&&*word)
            || TABLE_FORMS.iter().copied().chain(graph_forms()).any(|(head, _)| head == word)
    };
    (1..=flat.count()).rev().find(|&len| is_known(spell(&trees[..len]))).unwrap_or(0)
}

fn spell(trees: &[TokenTree]) -> String {
    let text = |tree: &TokenTree| match tree {
        TokenTree::Ident(ident) => ident.unraw().to_string(),
        other => other.to_string(),
    };
    trees.iter().map(text).collect()
}

/// Whether Rayfall text would take `next` into the word that ends with `last`.
fn continues(last: &TokenTree, next: &TokenTree) -> bool {
    let is_mark = matches!(next, TokenTree::Punct(_)) && !is_punct(next, ":;,'#");
    (is_part(next) || is_mark) && touch(last, next) == Some(true)
}

/// Whether `b` starts where `a` ends, if they are known to follow each other on one line.
fn touch(a: &TokenTree, b: &TokenTree) -> Option<bool> {
    let position = |span: Span| proc_macro::is_available().then(|| span.unwrap());
    let (a, b) = (position(a.span())?, position(b.span())?);
    let (end, is_real) = (a.end(), a.column() != a.end().column());
    let follows = is_real && end.line() == b.line() && end.column() <= b.column();
    (follows && a.file() == b.file()).then(|| end.column() == b.column())
}

#[cfg(test)]
mod tests {
    use rayforce_syntax::{Reader, parse_next};

    use super::*;

    #[test]
    fn tokens_and_text_give_the_same_tree() {
        let cases = [
            "'AAPL",
            "['A 'B]",
            "'BRK.B",
            "(f 'new-york -1)",
            "(- a -1)",
            "(- -1.5 a)",
            "(- 1 a)",
            "(fold - x)",
            "(fold >= x)",
            "(< -1 x)",
            "[2021.07.04 2021.12.31]",
            "[08:15:00 -23:59:59.250]",
            "2021.07.04D08:15:00.000000001",
            "[1D -1D02:00:00.5]",
            "[0N 0Nl 0Nf 0Ne 0Nb 0Np null true]",
            "[42i 7h 0x1f 1e6 1e+300 1.5E-3]",
            "(nil? ts.date)",
            "(-> t (inner-asof-join {a: q.b} r) (window-join1 [k]) (union-all u))",
            "(.graph.var-expand (.graph.where g (> _edge.at 1)) -1 1 2 {where: (< _prev.x x)})",
            "(-> g (.graph.louvain-levels) (.graph.k-shortest 1 2 3) (.graph.at g 'a._dst))",
            "(.graph.match (g a b) (self.h b c 2))",
            "(not-in type [a b])",
            "(count-valid (!= x \"a\\n\"))",
            "(select {from:t where:(>= a 1) by:'k \"desc\":x take:-3})",
        ];
        for text in cases {
            let tokens = Tokens::lex(text.parse().unwrap()).unwrap().tokens;
            let mut lexed = tokens.into_iter().zip(0_usize..).map(Ok);
            let tree = parse_next(&mut lexed).unwrap().unwrap();
            assert_eq!(tree, Reader::new(text).next().unwrap().unwrap(), "{text}");
            assert!(lexed.next().is_none(), "{text}");
        }
    }
}
