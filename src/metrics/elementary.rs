//! Logarithms and powers without branches, so that loops over them vectorize.
//!
//! The C library's cannot, and the vector-math crates need nightly Rust or fix the instruction set
//! at compile time.

/// Within two units in the last place. NaN unless `x` is positive and finite.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const TWO_52: f64 = (1u64 << 52) as f64;
    let is_tiny = x < f64::MIN_POSITIVE;
    let scaled = if is_tiny { x * TWO_52 } else { x };
    // Split into 2^exponent times a mantissa between the square roots of a half and of two.
    let low = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let shifted = scaled.to_bits().wrapping_add(1f64.to_bits() - low);
    let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + low);
    let biased = f64::from_bits(TWO_52.to_bits() | shifted >> 52) - TWO_52;
    let exponent = biased - if is_tiny { 1075.0 } else { 1023.0 };
    // ln(m) = 2 atanh(s) = 2s + s z (2/3 + 2z/5 + ...), where z = s^2 < 0.03 and 2s = f - s f.
    let f = mantissa - 1.0;
    let s = f / (2.0 + f);
    let z = s * s;
    let (z2, z4) = (z * z, (z * z) * (z * z));
    let pair = |odd: f64| 2.0 / odd + 2.0 / (odd + 2.0) * z;
    let series =
        (pair(3.0) + z2 * pair(7.0)) + z4 * ((pair(11.0) + z2 * pair(15.0)) + z4 * pair(19.0));
    let result = exponent * std::f64::consts::LN_2 + (f - s * (f - z * series));
    if is_positive(x) { result } else { f64::NAN }
}

/// `ln(1 + x)`, with what rounding took from the sum put back.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// NaN unless a base is positive and finite. The error is about `exponent * ln(base)` units in the
/// last place.
#[inline(always)]
pub fn powers(bases: &[f64], exponent: f64, out: &mut [f64]) {
    if exponent == 0.5 {
        for (out, &base) in out.iter_mut().zip(bases) {
            *out = if is_positive(base) { base.sqrt() } else { f64::NAN };
        }
        return;
    }
    // In two short loops the CPU overlaps more rows than in one long one.
    for (out, &base) in out.iter_mut().zip(bases) {
        *out = exponent * ln(base);
    }
    for out in out {
        *out = exp(*out);
    }
}

#[inline(always)]
fn is_positive(x: f64) -> bool {
    (x > 0.0) & (x < f64::INFINITY)
}

#[inline(always)]
fn exp(x: f64) -> f64 {
    // Adding this rounds to an integer, which is left in the low bits.
    const ROUND: f64 = (3u64 << 51) as f64;
    const LN_2_HIGH: f64 = 0.693_359_375;
    const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;
    let x = x.clamp(-1400.0, 1400.0);
    // e^x = 2^k e^r, with |r| below ln(2) / 2.
    let k = (x * std::f64::consts::LOG2_E + ROUND) - ROUND;
    let r = (x - k * LN_2_HIGH) - k * LN_2_LOW;
    let (r2, r4) = (r * r, (r * r) * (r * r));
    // Four terms of the series from r^n on, divided by the first.
    let four = |n: f64| {
        let second = 1.0 / ((n + 1.0) * (n + 2.0));
        (1.0 + r * (1.0 / (n + 1.0))) + r2 * (second + r * (second / (n + 3.0)))
    };
    let tail = four(8.0) * (1.0 / 40_320.0) + r4 * four(12.0) * (1.0 / 479_001_600.0);
    let series = four(0.0) + r4 * (four(4.0) * (1.0 / 24.0) + r4 * tail);
    // Scaling in two steps overflows and underflows as the true value does.
    let two_to = |k: f64| f64::from_bits((k + (ROUND + 1023.0)).to_bits() << 52);
    let half = (k * 0.5 + ROUND) - ROUND;
    series * two_to(half) * two_to(k - half)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn power(base: f64, exponent: f64) -> f64 {
        let mut out = [0.0];
        powers(&[base], exponent, &mut out);
        out[0]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, ..crate::test_config() })]

        #[test]
        fn agrees_with_the_c_library(
            x in prop_oneof![0.5..2.0f64, (1..f64::INFINITY.to_bits()).prop_map(f64::from_bits)],
        ) {
            prop_assert!(ln(x).to_bits().abs_diff(x.ln().to_bits()) <= 2);
            prop_assert!(ln_1p(x).to_bits().abs_diff(x.ln_1p().to_bits()) <= 2);
        }

        #[test]
        fn powers_agree_too(base in 1e-3..1e3f64, exponent in prop_oneof![-4.0..4.0f64, Just(0.5)]) {
            prop_assert!((power(base, exponent) / base.powf(exponent) - 1.0).abs() < 1e-14);
        }
    }

    #[test]
    fn the_ends_of_the_domain() {
        assert_eq!((ln(1.0), ln(5e-324)), (0.0, 5e-324f64.ln()));
        assert_eq!([power(1e300, 9.0), power(1e300, -9.0)], [f64::INFINITY, 0.0]);
        for x in [0.0, -1.0, f64::INFINITY, f64::NAN] {
            assert!([ln(x), power(x, 0.5), power(x, 0.7)].iter().all(|y| y.is_nan()));
        }
    }
}
