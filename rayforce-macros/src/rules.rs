//! Turns the builtin table into traits, so that rustc types a query as the binder does.
//!
//! Each rule gives two traits. The one in `kinds` has an impl for each combination of `DataType`s
//! that `Rule::result` takes. The outer one has a single impl, which lifts that to all Rust types
//! and words the error.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use rayforce_syntax::{Builtin, Class, DataType, Nulls, Rule, Signature, can_assign, can_cast};

use crate::names;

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
    let (kind_traits, traits) = (rules.iter().map(kind_trait), rules.iter().map(rule_trait));
    let null_rules = first_of_each(signatures(), |signature| signature.nulls);
    let null_rules = null_rules.iter().map(|signature| null_rule(signature.nulls));
    let (casts, assignments, equalities) = (casts(), assignments(), equalities());
    quote! {
        use super::{Labels, Meets, NotNull, Nullability, Nullable, Operands, Present, SameKind};

        pub mod kinds {
            #(#kind_traits)*
            #casts
            #assignments
        }

        #(#traits)*

        #[diagnostic::on_unimplemented(message = "cannot convert `{Self}` to `{To}`")]
        pub trait CastsTo<To> {}

        #[diagnostic::do_not_recommend]
        impl<A: Present<Kind: kinds::CastsTo<To>>, To> CastsTo<To> for A {}

        pub trait NullRule<Operands, Empty> {
            type Out: Nullability;
        }

        #(#null_rules)*
        #equalities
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

/// One list type stands for all.
fn all_kinds() -> Vec<DataType> {
    DataType::ATOMS.into_iter().chain([DataType::Null, DataType::I64.list()]).collect()
}

fn kind(dtype: DataType) -> TokenStream {
    names::kind(dtype, &quote!(crate))
}

fn tuples<T: Copy>(items: &[T], len: usize) -> Vec<Vec<T>> {
    (0..len).fold(vec![Vec::new()], |shorter, _| {
        let extend = |start: Vec<T>| items.iter().map(move |&item| [&start[..], &[item]].concat());
        shorter.into_iter().flat_map(extend).collect()
    })
}

fn operand_types(rule: Rule) -> Vec<Ident> {
    ["A", "B", "C"][..rule.arity()].iter().map(|name| format_ident!("{name}")).collect()
}

fn kind_trait(&Signature { rule, class, .. }: &Signature) -> TokenStream {
    let (name, others) = (format_ident!("{}", format!("{rule:?}")), &operand_types(rule)[1..]);
    let impls = tuples(&all_kinds(), rule.arity()).into_iter().filter_map(|args| {
        let out = kind(match rule.result(&args)? {
            // A collection is typed by its items until it is known to be under `by:`.
            DataType::List(item) if class == Class::Collection => *item,
            whole => whole,
        });
        let (first, rest) = (kind(args[0]), args[1..].iter().copied().map(kind));
        Some(quote!(impl #name<#(#rest),*> for #first { type Out = #out; }))
    });
    quote! {
        pub trait #name<#(#others),*> { type Out; }
        #(#impls)*
    }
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

fn rule_trait(&Signature { rule, .. }: &Signature) -> TokenStream {
    let (name, types) = (format_ident!("{}", format!("{rule:?}")), operand_types(rule));
    let (others, checker) = (&types[1..], checker(rule, Span::call_site()));
    let message = rule.complaint().replace("{A}", "{Self}");
    let of_kinds = quote!(kinds::#name<#(#others::Kind),*>);
    let (tag_bound, out) = newtypes(rule, quote!(<A::Kind as #of_kinds>::Out));
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "wrong type here")]
        pub trait #name<#(#others),*> { type Out; }

        #[diagnostic::do_not_recommend]
        impl<#(#types: Present),*> #name<#(#others),*> for A where A::Kind: #of_kinds, #tag_bound {
            type Out = #out;
        }

        pub fn #checker<A: #name<#(#others),*>, #(#others,)* N>(
            operands: Operands<(#(#types,)*), N>,
        ) -> Operands<A::Out, N> {
            operands.giving()
        }
    }
}

fn casts() -> TokenStream {
    let pairs = tuples(&all_kinds(), 2).into_iter().filter(|pair| can_cast(pair[0], pair[1]));
    let (from, to): (Vec<_>, Vec<_>) = pairs.map(|pair| (kind(pair[0]), kind(pair[1]))).unzip();
    quote! {
        pub trait CastsTo<To> {}
        #(impl CastsTo<#to> for #from {})*
    }
}

/// A column that an update adds was null before, and takes the type of its value.
fn assignments() -> TokenStream {
    let impls = tuples(&all_kinds(), 2).into_iter().filter_map(|pair| {
        let out = kind(match pair[..] {
            [new, DataType::Null] => new,
            [new, old] if can_assign(new, old) => old,
            _ => return None,
        });
        let (new, old) = (kind(pair[0]), kind(pair[1]));
        Some(quote!(impl GoesInto<#old> for #new { type Out = #out; }))
    });
    quote! {
        pub trait GoesInto<Old> { type Out; }
        #(#impls)*
    }
}

fn equalities() -> TokenStream {
    let equality = |pair: Vec<DataType>| {
        let (a, b) = (kind(pair[0]), kind(pair[1]));
        let picked = if pair[0] == pair[1] { quote!(Yes) } else { quote!(No) };
        quote!(impl SameKind<#b> for #a { type Pick<Yes, No> = #picked; })
    };
    tuples(&all_kinds(), 2).into_iter().map(equality).collect()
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
