//! Why a rule refuses a decimal where it takes a float, and what to write instead.

use crate::{DataType, Rule};

/// The mistakes with decimals that have a known cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`problem` spells out each")]
pub enum Advice {
    MixesFloats,
    OpenQuotient,
    TooManyDigits,
    FloatsOnly,
}

impl Advice {
    /// Every one.
    pub const ALL: [Advice; 4] =
        [Advice::MixesFloats, Advice::OpenQuotient, Advice::TooManyDigits, Advice::FloatsOnly];

    /// The advice for arguments that `rule` refuses only because some are decimals.
    pub fn of(rule: Rule, args: &[DataType]) -> Option<Advice> {
        let as_float = |&arg: &DataType| if arg.is_decimal() { DataType::F64 } else { arg };
        let floats: Vec<DataType> = args.iter().map(as_float).collect();
        if rule.result(args).is_some() || rule.result(&floats).is_none() {
            return None;
        }
        match rule {
            Rule::Condition | Rule::ConditionPair => None,
            Rule::Branch if args[0].is_decimal() => None,
            _ if args.iter().any(|arg| arg.is_duration()) => Some(Advice::FloatsOnly),
            Rule::Real | Rule::RealPair | Rule::MovingReal | Rule::Product => {
                Some(Advice::FloatsOnly)
            }
            _ if args.iter().any(|arg| arg.is_float()) => Some(Advice::MixesFloats),
            Rule::Divide => Some(Advice::OpenQuotient),
            Rule::Multiply => Some(Advice::TooManyDigits),
            _ => None,
        }
    }

    /// What is wrong.
    pub fn problem(self) -> &'static str {
        match self {
            Advice::MixesFloats => "a decimal does not mix with a float",
            Advice::OpenQuotient => "a quotient of decimals needs a scale",
            Advice::TooManyDigits => "this product would have more than 18 digits after its point",
            Advice::FloatsOnly => "this has no exact result for a decimal",
        }
    }

    /// What to write.
    pub fn cure(self) -> &'static str {
        match self {
            Advice::MixesFloats => {
                "write a literal as `1.5m`, round the float with `(round x 2)`, \
                 or convert the decimal with `(as 'f64 x)`"
            }
            Advice::OpenQuotient => "write `(div-round x y 2)` for two digits after the point",
            Advice::TooManyDigits => "round a factor first, as in `(round x 6)`",
            Advice::FloatsOnly => "convert it with `(as 'f64 x)`",
        }
    }
}
