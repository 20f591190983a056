//! Decimals as text. Literals, casts and file readers all parse here.

use std::fmt;

use crate::DataType;

/// The most digits that a decimal can have after its point.
pub const MAX_SCALE: u8 = 18;

/// How many units make one at this scale, which is at most [`MAX_SCALE`].
#[inline]
pub const fn units_in_one(scale: u8) -> i64 {
    const POWERS: [i64; MAX_SCALE as usize + 1] = {
        let (mut powers, mut i) = ([1; MAX_SCALE as usize + 1], 1);
        while i < powers.len() {
            powers[i] = powers[i - 1] * 10;
            i += 1;
        }
        powers
    };
    POWERS[scale as usize]
}

/// An exact decimal whose scale is known at run time. `1.5` and `1.50` are different values of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnyDecimal {
    units: i64,
    scale: u8,
}

/// Why text is not a decimal of some scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// It is not a number.
    Malformed,
    /// It would have to be rounded.
    TooFine,
    /// Its units do not fit an `i64`.
    TooLarge,
}

impl AnyDecimal {
    /// `new(1250, 2)` is 12.50. Gives `None` for a scale over 18.
    pub const fn new(units: i64, scale: u8) -> Option<AnyDecimal> {
        if scale <= MAX_SCALE { Some(AnyDecimal { units, scale }) } else { None }
    }

    /// Its digits, without the point.
    pub const fn units(self) -> i64 {
        self.units
    }

    /// How many of its digits follow the point.
    pub const fn scale(self) -> u8 {
        self.scale
    }

    /// The type of a column that holds it.
    pub const fn dtype(self) -> DataType {
        DataType::Decimal(self.scale)
    }

    /// The same number at another scale.
    pub fn rescaled(self, scale: u8) -> Result<AnyDecimal, Misfit> {
        let units = match scale.checked_sub(self.scale) {
            _ if scale > MAX_SCALE => return Err(Misfit::TooLarge),
            Some(added) => self.units.checked_mul(units_in_one(added)).ok_or(Misfit::TooLarge)?,
            None if self.units % units_in_one(self.scale - scale) != 0 => {
                return Err(Misfit::TooFine);
            }
            None => self.units / units_in_one(self.scale - scale),
        };
        Ok(AnyDecimal { units, scale })
    }

    /// The step between decimals with this many digits after the point: 0.01 for 2.
    pub fn step(digits: i64) -> Result<AnyDecimal, String> {
        let step = digits.try_into().ok().and_then(|scale| AnyDecimal::new(1, scale));
        step.ok_or_else(|| {
            format!("a decimal has 0 to {MAX_SCALE} digits after its point, not {digits}")
        })
    }

    /// Reads a number, at the scale that it is written with.
    pub fn parse(text: &str) -> Result<AnyDecimal, Misfit> {
        let digits = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let scale = u8::try_from(digits).ok().filter(|&scale| scale <= MAX_SCALE);
        let scale = scale.ok_or(Misfit::TooFine)?;
        Ok(AnyDecimal { units: parse_units(text.as_bytes(), scale)?, scale })
    }
}

impl From<i64> for AnyDecimal {
    fn from(units: i64) -> AnyDecimal {
        AnyDecimal { units, scale: 0 }
    }
}

/// The units at `scale`, from `[+-]digits[.digits]`. Any digits past the scale must be zeros.
pub fn parse_units(text: &[u8], scale: u8) -> Result<i64, Misfit> {
    let (sign, unsigned) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let point = unsigned.iter().position(|&byte| byte == b'.');
    let (whole, fraction) =
        point.map_or((unsigned, &[][..]), |at| (&unsigned[..at], &unsigned[at + 1..]));
    if whole.len() + fraction.len() == 0 || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
        return Err(Misfit::Malformed);
    }
    let (kept, dropped) = fraction.split_at(fraction.len().min(scale.into()));
    if dropped.iter().any(|&digit| digit != b'0') {
        return Err(Misfit::TooFine);
    }
    let padding = std::iter::repeat_n(&b'0', usize::from(scale) - kept.len());
    let push = |n: i64, digit: &u8| n.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
    whole.iter().chain(kept).chain(padding).try_fold(0, push).ok_or(Misfit::TooLarge)
}

/// Writes every digit of its scale, and takes a width as an integer does.
impl fmt::Display for AnyDecimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Room for 19 digits and the point, filled from the end.
        let mut text = [b'.'; 20];
        let (mut start, mut rest, mut written) = (text.len(), self.units.unsigned_abs(), 0);
        while rest > 0 || written <= self.scale {
            start -= 1 + usize::from(written > 0 && written == self.scale);
            text[start] = b'0' + (rest % 10) as u8;
            (rest, written) = (rest / 10, written + 1);
        }
        let digits = str::from_utf8(&text[start..]).map_err(|_| fmt::Error)?;
        f.pad_integral(self.units >= 0, "", digits)
    }
}

impl fmt::Debug for AnyDecimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_writes() {
        for scale in 0..=MAX_SCALE {
            for units in [0, 5, -5, 1250, i64::MAX, i64::MIN] {
                let text = AnyDecimal { units, scale }.to_string();
                assert_eq!(parse_units(text.as_bytes(), scale), Ok(units), "{text}");
            }
        }
        assert_eq!(format!("{:>6}", AnyDecimal { units: -5, scale: 2 }), " -0.05");
    }

    #[test]
    fn never_rounds_or_wraps() {
        assert_eq!(parse_units(b"+1.500", 2), Ok(150));
        assert_eq!(parse_units(b".5", 2), Ok(50));
        assert_eq!(parse_units(b"1.505", 2), Err(Misfit::TooFine));
        assert_eq!(parse_units(b"10", 18), Err(Misfit::TooLarge));
        for text in ["", ".", "-", "1.2.3", "1e3", " 1", "--1"] {
            assert_eq!(parse_units(text.as_bytes(), 2), Err(Misfit::Malformed), "{text}");
        }
    }
}
