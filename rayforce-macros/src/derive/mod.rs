//! The derives. On bad input each still emits impls, so that one mistake gives one error.

mod column;
mod table;

pub use column::column;
use rayforce_syntax::decimal::AnyDecimal;
use syn::{Attribute, DeriveInput, LitInt, LitStr};
pub use table::table;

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
