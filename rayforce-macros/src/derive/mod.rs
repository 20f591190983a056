//! The derives. On bad input each still emits impls, so that one mistake gives one error.

mod column;
mod edge;
mod table;

pub use column::column;
pub use edge::edge;
use rayforce_syntax::decimal::AnyDecimal;
use syn::{Attribute, DeriveInput, FieldsNamed, LitInt, LitStr};
pub use table::table;

use crate::record::Field;

/// Collects mistakes, so that expansion can go on past them.
#[derive(Default)]
struct Mistakes(proc_macro2::TokenStream);

impl Mistakes {
    fn add(&mut self, at: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.0.extend(syn::Error::new_spanned(at, message).into_compile_error());
    }

    /// Whether the type has no parameters.
    fn check_concrete(&mut self, input: &DeriveInput, what: &str) -> bool {
        let concrete = input.generics.params.is_empty();
        if !concrete {
            self.add(&input.generics, format!("{what} cannot have type or lifetime parameters"));
        }
        concrete
    }

    /// The position among `columns` of the one field that has `#[mark]`, and that attribute.
    fn marked<'f>(
        &mut self,
        named: &'f FieldsNamed,
        columns: &[Field],
        mark: &str,
    ) -> Option<(usize, &'f Attribute)> {
        let mut first = None;
        for field in &named.named {
            let position = columns.iter().position(|it| Some(&it.ident) == field.ident.as_ref());
            for attr in field.attrs.iter().filter(|attr| attr.path().is_ident(mark)) {
                match (position, first) {
                    (None, _) => self.add(attr, format!("a skipped field cannot be `#[{mark}]`")),
                    (_, Some(_)) => self.add(attr, format!("only one field can be `#[{mark}]`")),
                    (Some(position), None) => first = Some((position, attr)),
                }
            }
        }
        first
    }

    /// [`Self::marked`], for an attribute that takes no arguments.
    fn flagged(&mut self, named: &FieldsNamed, columns: &[Field], mark: &str) -> Option<usize> {
        let (position, attr) = self.marked(named, columns, mark)?;
        if attr.meta.require_path_only().is_err() {
            self.add(attr, format!("`#[{mark}]` takes no arguments"));
        }
        Some(position)
    }

    /// Refuses marks that are on the struct, and not on a field.
    fn check_unmarked(&mut self, input: &DeriveInput, marks: &[&str]) {
        for attr in &input.attrs {
            if let Some(mark) = marks.iter().find(|mark| attr.path().is_ident(mark)) {
                self.add(attr, format!("`#[{mark}]` belongs on a field"));
            }
        }
    }

    /// Reads every `#[namespace(..)]`, in which only the `allowed` options may stand.
    fn options(&mut self, attrs: &[Attribute], namespace: &str, allowed: &[&str]) -> Options {
        let mut options = Options::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident(namespace)) {
            let parsed = attr.parse_nested_meta(|meta| {
                match allowed.iter().find(|option| meta.path.is_ident(option)) {
                    Some(&"skip") => options.skip = true,
                    Some(&"scale") => {
                        let digits: LitInt = meta.value()?.parse()?;
                        let step = AnyDecimal::step(digits.base10_parse()?);
                        let step =
                            step.map_err(|message| syn::Error::new(digits.span(), message))?;
                        options.scale = Some(step.scale());
                    }
                    Some(_) => options.rename = Some(meta.value()?.parse()?),
                    None if allowed.is_empty() => {
                        return Err(meta.error(format!("`#[{namespace}]` does not belong here")));
                    }
                    None => {
                        return Err(meta.error(format!("expected `{}`", allowed.join("` or `"))));
                    }
                }
                Ok(())
            });
            self.0.extend(parsed.err().map(syn::Error::into_compile_error));
        }
        options
    }
}

#[derive(Default)]
struct Options {
    rename: Option<LitStr>,
    scale: Option<u8>,
    skip: bool,
}
