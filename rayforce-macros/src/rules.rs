//! Turns the builtin table into traits, so that rustc types a query as the binder does.
//!
//! Each rule gives two traits. The one in `kinds` has an impl for each combination of `DataType`s
//! that `Rule::result` takes. The outer one has a single impl, which lifts that to all Rust types
//! and words the error.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use rayforce_syntax::{Advice, Builtin, Nulls, Rule, Signature};

use crate::kinds::{Kinds, tuples, verdict};

/// The function that demands a rule of its operands.
pub fn checker(rule: Rule, span: Span) -> Ident {
    let mut name = String::from("check");
    for letter in format!("{rule:?}").chars() {
        name.extend(letter.is_uppercase().then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    Ident::new(&name, span)
}

pub fn expand() -> TokenStream {
    let signatures = || Builtin::ALL.iter().map(|builtin| builtin.signature());
    let rules = first_of_each(signatures(), |signature| signature.rule);
    let mut kinds = Kinds::default();
    let traits: Vec<_> = rules.iter().map(|rule| rule_trait(rule, &kinds.add_rule(rule))).collect();
    let (kinds, verdicts) = (kinds.finish(), verdicts());
    let null_rules = first_of_each(signatures(), |signature| signature.nulls);
    let null_rules = null_rules.iter().map(|signature| null_rule(signature.nulls));
    quote! {
        use super::{Labels, Meets, NotNull, Nullability, Nullable, Operands, Present};

        pub mod kinds {
            #kinds
        }

        #verdicts

        #(#traits)*

        #[diagnostic::on_unimplemented(message = "cannot convert `{Self}` to `{To}`")]
        pub trait CastsTo<To> {}

        #[diagnostic::do_not_recommend]
        impl<A: Present<Kind: kinds::CastsTo<To>>, To> CastsTo<To> for A {}

        pub trait NullRule<Operands, Empty> {
            type Out: Nullability;
        }

        #(#null_rules)*
    }
}

fn first_of_each<K: PartialEq>(
    signatures: impl Iterator<Item = &'static Signature>,
    key: impl Fn(&Signature) -> K,
) -> Vec<Signature> {
    let mut firsts: Vec<Signature> = Vec::new();
    for signature in signatures {
        if !firsts.iter().any(|first| key(first) == key(signature)) {
            firsts.push(*signature);
        }
    }
    firsts
}

/// The trait that every verdict but this advice has.
fn unless(advice: Advice) -> Ident {
    format_ident!("Not{}", verdict(Some(advice)))
}

/// A rule takes the operands that it has advice for, so that its checker fails on a bound whose
/// error gives that advice.
fn verdicts() -> TokenStream {
    let all = || Advice::ALL.into_iter().map(Some).chain([None]);
    let traits = Advice::ALL.map(|advice| {
        let (name, problem, cure) = (unless(advice), advice.problem(), advice.cure());
        let others = all().filter(|&other| other != Some(advice)).map(verdict);
        quote! {
            #[diagnostic::on_unimplemented(message = #problem, label = "wrong type here", note = #cure)]
            pub trait #name {}
            #(#[diagnostic::do_not_recommend] impl #name for #others {})*
        }
    });
    let names = all().map(verdict);
    quote!(#(pub enum #names {})* #(#traits)*)
}

pub fn operand_types(rule: Rule) -> Vec<Ident> {
    ["A", "B", "C"][..rule.arity()].iter().map(|name| format_ident!("{name}")).collect()
}

/// What a rule asks of its operands' tags, and the Rust type of a result of kind `out`.
fn newtypes(rule: Rule, out: TokenStream) -> (TokenStream, TokenStream) {
    use Rule::*;
    let meeting = |a: TokenStream, b: TokenStream, how: TokenStream| {
        let bound = quote!(#a::Tag: Meets<#b::Tag, Tag: Labels<#out>>);
        (bound, quote!(<<#a::Tag as Meets<#b::Tag>>::Tag as Labels<#out>>::#how))
    };
    match rule {
        Same | Ordered | Collect | OrderedList | Top | Shift => (quote!(), quote!(A)),
        MovingOrdered => (quote!(), quote!(B)),
        MovingSum => (quote!(B::Tag: Labels<#out>), quote!(<B::Tag as Labels<#out>>::Computed)),
        Sum | Negate => (quote!(A::Tag: Labels<#out>), quote!(<A::Tag as Labels<#out>>::Computed)),
        Add | Subtract => meeting(quote!(A), quote!(B), quote!(Computed)),
        Extreme | Fill => meeting(quote!(A), quote!(B), quote!(Chosen)),
        Branch => meeting(quote!(B), quote!(C), quote!(Chosen)),
        Compare => (quote!(A::Tag: Meets<B::Tag>), out),
        Between => (quote!(A::Tag: Meets<B::Tag> + Meets<C::Tag>), out),
        _ => (quote!(), out),
    }
}

fn rule_trait(&Signature { rule, .. }: &Signature, advice: &[Advice]) -> TokenStream {
    let (name, types) = (format_ident!("{}", format!("{rule:?}")), operand_types(rule));
    let (others, checker) = (&types[1..], checker(rule, Span::call_site()));
    let message = rule.complaint().replace("{A}", "{Self}");
    let of_kinds = quote!(kinds::#name<#(#others::Kind),*>);
    let (tag_bound, out) = newtypes(rule, quote!(<A::Kind as #of_kinds>::Out));
    let unadvised = advice.iter().copied().map(unless);
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "wrong type here")]
        pub trait #name<#(#others),*> { type Out; type Verdict; }

        #[diagnostic::do_not_recommend]
        impl<#(#types: Present),*> #name<#(#others),*> for A where A::Kind: #of_kinds, #tag_bound {
            type Out = #out;
            type Verdict = <A::Kind as #of_kinds>::Verdict;
        }

        pub fn #checker<A: #name<#(#others,)* Verdict: #(#unadvised +)*>, #(#others,)* N>(
            operands: Operands<(#(#types,)*), N>,
        ) -> Operands<A::Out, N> {
            operands.giving()
        }
    }
}

/// The type for "may be null", or for "may have no rows".
pub fn nullability(nullable: bool) -> TokenStream {
    if nullable { quote!(Nullable) } else { quote!(NotNull) }
}

/// The type that stands for a rule for nulls.
pub fn null_marker(nulls: Nulls) -> Ident {
    format_ident!("{}Nulls", format!("{nulls:?}"))
}

fn null_rule(nulls: Nulls) -> TokenStream {
    let marker = null_marker(nulls);
    let cases = (1..=3).flat_map(|arity| tuples(&[false, true], 1 + arity));
    let impls = cases.map(|case| {
        let (may_be_empty, args) = (case[0], &case[1..]);
        let (empty, out) =
            (nullability(may_be_empty), nullability(nulls.result(args, may_be_empty)));
        let args = args.iter().copied().map(nullability);
        quote!(impl NullRule<(#(#args,)*), #empty> for #marker { type Out = #out; })
    });
    quote! {
        pub enum #marker {}
        #(#impls)*
    }
}
