//! Variation about the mean in one pass, without cancellation.

use super::sums::{apply, sum_pairs, weighted_sum};

/// Weighted sums of the deviations of some values from a center that lies among them.
///
/// The center is the mean unless weights are negative. Those can cancel within a block, which then
/// has no mean, so the center weighs rows by magnitude.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    mass: f64,
    center: f64,
    weight: f64,
    deviations: f64,
    squares: f64,
}

impl Moments {
    /// For a sum of squares that is not to be centered.
    pub fn about_zero(squares: f64) -> Self {
        Self { squares, ..Self::default() }
    }

    /// Of the differences between two blocks, less `offset`.
    #[inline(always)]
    pub fn of(
        [left, right]: [&[f64]; 2],
        offset: f64,
        weights: Option<&[f64]>,
        scratch: &mut [f64],
    ) -> Self {
        let value = move |left: f64, right: f64| left - right - offset;
        let Some(weights) = weights else {
            let mass = left.len() as f64;
            let center = sum_pairs(left, right, value) / mass;
            let squares =
                sum_pairs(left, right, |left, right| (value(left, right) - center).powi(2));
            return Self { mass, center, weight: mass, deviations: 0.0, squares };
        };
        let values = apply([left, right], scratch, value);
        let mass = weighted_sum(weights, None, f64::abs);
        let center = ratio(sum_pairs(values, weights, |value, weight| value * weight.abs()), mass);
        Self {
            mass,
            center,
            weight: weighted_sum(weights, None, |weight| weight),
            deviations: weighted_sum(values, Some(weights), |value| value - center),
            squares: weighted_sum(values, Some(weights), |value| (value - center).powi(2)),
        }
    }

    pub fn merge(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        let center = self.center + (other.center - self.center) * ratio(other.mass, mass);
        let mut merged = Self { mass, center, ..Self::default() };
        for part in [self, other] {
            let shift = part.center - center;
            merged.weight += part.weight;
            merged.deviations += part.deviations + shift * part.weight;
            merged.squares += part.squares + shift * (2.0 * part.deviations + shift * part.weight);
        }
        merged
    }

    pub fn variation(self) -> f64 {
        self.squares - self.deviations * ratio(self.deviations, self.weight)
    }
}

#[inline(always)]
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_whose_weights_cancel_still_counts() {
        let of = |values: [f64; 2], weights| {
            Moments::of([&values, &[0.0; 2]], 0.0, weights, &mut [0.0; 2])
        };
        let merged = of([1.0, 3.0], Some(&[1.0, -1.0])).merge(of([4.0, 6.0], None));
        // The mean is 4, so this is 9 - 1 + 0 + 4.
        assert_eq!(merged.variation(), 12.0);
    }
}
