//! A column of any numeric type, read a cache-sized block at a time as one wide type.
//!
//! Kernels are therefore written, and compiled, once rather than once per dtype.

use std::ops::Range;

use crate::simd::vectorized;

/// Rows in a block: a few blocks of eight-byte values fit the first-level cache.
pub const BLOCK: usize = 512;

#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    /// Any byte other than 0 is true.
    Bool(&'a [u8]),
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

macro_rules! with_values {
    ($numbers:expr, $values:ident => $body:expr) => {
        with_values!(@ $numbers, $values, $body, Bool I8 I16 I32 I64 U8 U16 U32 U64 F32 F64)
    };
    (@ $numbers:expr, $values:ident, $body:expr, $($variant:ident)*) => {
        match $numbers {
            $(Numbers::$variant($values) => $body,)*
        }
    };
}

pub(crate) use with_values;

#[inline(always)]
fn convert<T: Copy, U>(values: &[T], out: &mut [U], cast: impl Fn(T) -> U) {
    out.iter_mut().zip(values).for_each(|(slot, &value)| *slot = cast(value));
}

/// Casts floats to integers, and tells whether all were whole and in range.
#[inline(always)]
fn convert_whole<T: Copy + Into<f64>>(values: &[T], out: &mut [i64]) -> bool {
    // Adding 1.5 * 2^52 leaves the integer in the low bits. Unlike a cast, that vectorizes.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let mut small_and_whole = true;
    for (slot, &value) in out.iter_mut().zip(values) {
        let value: f64 = value.into();
        let shifted = value + SHIFT;
        small_and_whole &= (shifted - SHIFT == value) & (value.abs() < SHIFT / 4.0);
        *slot = (shifted.to_bits() as i64).wrapping_sub(SHIFT.to_bits() as i64);
    }
    small_and_whole
        || out.iter_mut().zip(values).all(|(slot, &value)| {
            *slot = value.into() as i64;
            *slot as f64 == value.into() && *slot != i64::MAX
        })
}

impl<'a> Numbers<'a> {
    pub fn len(self) -> usize {
        with_values!(self, values => values.len())
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Up to `BLOCK` rows as `i64`, or `None` if one has no exact equivalent.
    #[allow(clippy::unnecessary_cast)]
    pub fn integers<'b>(self, rows: Range<usize>, buffer: &'b mut [i64; BLOCK]) -> Option<&'b [i64]>
    where
        'a: 'b,
    {
        if let Numbers::I64(values) = self {
            return Some(&values[rows]);
        }
        let out = &mut buffer[..rows.len()];
        let exact = vectorized!(match self {
            Numbers::F32(values) => convert_whole(&values[rows], out),
            Numbers::F64(values) => convert_whole(&values[rows], out),
            Numbers::Bool(values) => {
                convert(&values[rows], out, |byte| i64::from(byte != 0));
                true
            }
            _ => {
                with_values!(self, values => convert(&values[rows], out, |value| value as i64));
                !matches!(self, Numbers::U64(_))
                    || out.iter().fold(0, |all, value| all | value) >= 0
            }
        });
        exact.then_some(out)
    }

    /// An integer that is equal, and ordered, as the value at `row` is. NaN comes last.
    #[inline(always)]
    #[allow(clippy::unnecessary_cast)]
    pub fn sort_key(self, row: usize) -> i64 {
        match self {
            Numbers::Bool(values) => i64::from(values[row] != 0),
            Numbers::U64(values) => values[row] as i64 ^ i64::MIN,
            Numbers::F32(values) => float_key(values[row].into()),
            Numbers::F64(values) => float_key(values[row]),
            _ => with_values!(self, values => values[row] as i64),
        }
    }
}

#[inline(always)]
pub fn float_key(value: f64) -> i64 {
    // Adding zero turns -0.0 into 0.0.
    let bits = if value.is_nan() { i64::MAX } else { (value + 0.0).to_bits() as i64 };
    bits ^ ((bits >> 63) & i64::MAX)
}

#[inline(always)]
pub fn float_of_key(key: i64) -> f64 {
    f64::from_bits((key ^ ((key >> 63) & i64::MAX)) as u64)
}

/// Cuts `rows` into ranges of at most `BLOCK`.
#[inline(always)]
pub fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(BLOCK).map(move |start| start..rows.end.min(start + BLOCK))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integers(numbers: Numbers) -> Option<Vec<i64>> {
        numbers.integers(0..numbers.len(), &mut [0; BLOCK]).map(<[i64]>::to_vec)
    }

    #[test]
    fn integers_are_exact_or_absent() {
        assert_eq!(integers(Numbers::Bool(&[0, 1, 7])), Some(vec![0, 1, 1]));
        assert_eq!(integers(Numbers::F32(&[-0.0, -3.0, 9.0])), Some(vec![0, -3, 9]));
        assert_eq!(integers(Numbers::F64(&[2f64.powi(60)])), Some(vec![1 << 60]));
        assert_eq!(integers(Numbers::U64(&[1 << 63])), None);
        for value in [0.5, 1e-300, f64::NAN, f64::INFINITY, 2f64.powi(63), -1e19] {
            assert_eq!(integers(Numbers::F64(&[1.0, value])), None);
        }
    }
}
