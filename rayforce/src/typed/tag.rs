//! Keeps newtypes apart, and decides when a result is still one.
//!
//! The typing rules see only kinds. A tag says what a Rust type is beyond its kind.

use std::marker::PhantomData;

use super::atoms::Null;
use super::cell::Present;
use super::private::rules::kinds;

/// The tag of a standard type.
pub enum Plain {}

/// The tag of `null`, which goes with anything.
pub enum Blank {}

/// The tag of a newtype `T` that can hold every value of its kind.
pub struct Open<T>(PhantomData<T>);

/// The tag of a `T` that holds only some values of its kind: an enum, a list or a narrow newtype.
pub struct Closed<T>(PhantomData<T>);

/// Two tags whose values may meet. Two different newtypes may not.
pub trait Meets<Other> {
    /// The tag of a value that may come from either.
    type Tag;
}

macro_rules! meet {
    ($($(for<$t:ident>)? ($a:ty, $b:ty) => $tag:ty;)*) => {$(
        impl$(<$t>)? Meets<$b> for $a {
            type Tag = $tag;
        }
    )*};
}

meet! {
    (Plain, Plain) => Plain;
    (Plain, Blank) => Plain;
    for<Tag> (Blank, Tag) => Tag;
    for<T> (Plain, Open<T>) => Open<T>;
    for<T> (Open<T>, Plain) => Open<T>;
    for<T> (Open<T>, Blank) => Open<T>;
    for<T> (Open<T>, Open<T>) => Open<T>;
    for<T> (Plain, Closed<T>) => Plain;
    for<T> (Closed<T>, Plain) => Plain;
    for<T> (Closed<T>, Blank) => Closed<T>;
    for<T> (Closed<T>, Closed<T>) => Closed<T>;
}

/// Compares two kinds.
pub trait SameKind<Other> {
    /// `Yes` if they are the same, and otherwise `No`.
    type Pick<Yes, No>;
}

impl<A: kinds::Equals<B, Out: Answer>, B> SameKind<B> for A {
    type Pick<Yes, No> = <A::Out as Answer>::Pick<Yes, No>;
}

/// What `kinds::Equals` gives: `bool` for yes, and `Null` for no.
pub trait Answer {
    /// The type for this answer.
    type Pick<Yes, No>;
}

impl Answer for bool {
    type Pick<Yes, No> = Yes;
}

impl Answer for Null {
    type Pick<Yes, No> = No;
}

/// The Rust type of a result of kind `K`, from arguments with this tag.
pub trait Labels<K> {
    /// When the result is one of the arguments.
    type Chosen;
    /// When it is a new value.
    type Computed;
}

impl<K> Labels<K> for Plain {
    type Chosen = K;
    type Computed = K;
}

impl<K> Labels<K> for Blank {
    type Chosen = K;
    type Computed = K;
}

impl<K, T: Present<Kind: SameKind<K>>> Labels<K> for Open<T> {
    type Chosen = <T::Kind as SameKind<K>>::Pick<T, K>;
    type Computed = Self::Chosen;
}

impl<K, T: Present<Kind: SameKind<K>>> Labels<K> for Closed<T> {
    type Chosen = <T::Kind as SameKind<K>>::Pick<T, K>;
    type Computed = K;
}

/// An enum with a variant whose text hashes to `NAME`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no variant of this name",
    label = "not a variant of `{Self}`"
)]
pub trait HasVariant<const NAME: u64> {
    /// The type of that literal beside a `T`: `T` for an enum, and otherwise `Text`.
    type Literal<T, Text>;
}

/// Stands for the variants of a type that is not an enum.
pub enum AnyText {}

#[diagnostic::do_not_recommend]
impl<const NAME: u64> HasVariant<NAME> for AnyText {
    type Literal<T, Text> = Text;
}
