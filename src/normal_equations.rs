//! Least squares from sums of products, with an estimate of the rounding in its predictions.
//!
//! The caller inverts the matrix. An `Error::Invalid` gives the reason for using a real fit.

use crate::error::{Result, ensure};
use crate::memory;

/// The rounding allowed in a prediction, as a share of the residuals' spread, in machine epsilons.
const TOLERANCE: f64 = 1e-10 / f64::EPSILON;
const MAX_CANCELLATION: f64 = 1e6;

/// Sums of products of shifted data, row-major. The first row and column are for a column of ones.
#[derive(Clone, Copy)]
pub struct Moments<'a> {
    pub gram: &'a [f64],
    pub cross: &'a [f64],
    pub squares: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Penalty {
    pub alpha: f64,
    /// Whether `alpha` applies to standardized columns.
    pub is_scaled: bool,
}

pub struct Solution {
    /// A row for each column of X, and a column for each target.
    pub coef: Vec<f64>,
    /// The prediction, less y's shift, at X's shift.
    pub level: Vec<f64>,
    pub residual_squares: Vec<f64>,
}

/// The centered sums of one training set, which serve every penalty and target.
pub struct CenteredSums {
    pub weight: f64,
    /// The factor by which subtraction has magnified the relative rounding error.
    pub cancellation: f64,
    /// Of each shifted column.
    pub mean: Vec<f64>,
    /// The indices of the columns that vary. `spread`, `scatter` and `cross` cover only these.
    pub varying: Vec<usize>,
    pub spread: Vec<f64>,
    scatter: Vec<f64>,
    cross: Vec<f64>,
    /// The magnitude of each column's mean before the shift.
    center: Vec<f64>,
    y_mean: Vec<f64>,
    y_center: Vec<f64>,
    y_spread: Vec<f64>,
}

impl CenteredSums {
    /// `summed` is what was added up on the way to `sums`, and so sets the rounding.
    pub fn new(
        sums: Moments,
        summed: Moments,
        [x_shift, y_shift]: [&[f64]; 2],
        is_centered: bool,
    ) -> Result<Self> {
        let (size, target_count) = (x_shift.len() + 1, y_shift.len());
        let has_shape = |moments: Moments| {
            let lengths = [moments.gram.len(), moments.cross.len(), moments.squares.len()];
            lengths == [size * size, size * target_count, target_count]
        };
        let is_consistent = target_count > 0 && has_shape(sums) && has_shape(summed);
        ensure(is_consistent, "the moments and the shifts must match")?;
        let weight = sums.gram[0];
        ensure(weight > 1e-3 * summed.gram[0], "the training weights are near zero")?;
        let magnitudes: Vec<f64> = (1..size).map(|i| summed.gram[i * size + i]).collect();
        let magnitude: f64 = magnitudes.iter().chain(summed.squares).sum();
        ensure(magnitude.is_finite(), "the data is not finite")?;
        let varying: Vec<usize> = (0..size - 1).filter(|&i| magnitudes[i] > 0.0).collect();
        ensure(!varying.is_empty() && !summed.squares.contains(&0.0), "X or y is constant")?;

        let factor = f64::from(is_centered) / weight;
        let (x_sums, y_sums) = (&sums.gram[1..size], &sums.cross[..target_count]);
        let mean: Vec<f64> = x_sums.iter().map(|sum| sum * factor).collect();
        let y_mean: Vec<f64> = y_sums.iter().map(|sum| sum * factor).collect();
        let scatter = make_matrix(varying.len(), varying.len(), |row, column| {
            let (i, j) = (varying[row], varying[column]);
            sums.gram[(i + 1) * size + j + 1] - mean[i] * x_sums[j]
        })?;
        let cross = make_matrix(varying.len(), target_count, |row, target| {
            let i = varying[row];
            sums.cross[(i + 1) * target_count + target] - mean[i] * y_sums[target]
        })?;
        let spread: Vec<f64> = scatter.iter().copied().step_by(varying.len() + 1).collect();
        let y_spread: Vec<f64> =
            (0..target_count).map(|k| sums.squares[k] - y_mean[k] * y_sums[k]).collect();
        let x_shares = spread.iter().zip(&varying).map(|(spread, &i)| spread / magnitudes[i]);
        let y_shares = y_spread.iter().zip(summed.squares).map(|(spread, total)| spread / total);
        let min_share = x_shares.chain(y_shares).fold(f64::INFINITY, f64::min);
        let get_centers = |shifts: &[f64], means: &[f64]| {
            shifts.iter().zip(means).map(|(shift, mean)| (shift + mean).abs()).collect()
        };
        Ok(Self {
            weight,
            cancellation: if min_share > 0.0 { 1.0 / min_share } else { f64::INFINITY },
            center: get_centers(x_shift, &mean),
            y_center: get_centers(y_shift, &y_mean),
            mean,
            varying,
            spread,
            scatter,
            cross,
            y_mean,
            y_spread,
        })
    }

    /// The estimator sees a constant column as rounding noise, which it must not fit.
    /// `is_damped` tells whether its penalty or its cutoff suppresses such noise.
    pub fn check_columns(&self, is_scaled: bool, is_damped: bool) -> Result<()> {
        ensure(self.cancellation < MAX_CANCELLATION, "the sums cancel")?;
        let is_clear =
            |(&i, spread): (&usize, &f64)| self.center[i].powi(2) * self.weight < 1e12 * spread;
        ensure(
            !is_scaled || self.varying.iter().zip(&self.spread).all(is_clear),
            "the scaler may treat a column as constant",
        )?;
        let max_spread = self.spread.iter().copied().fold(0.0, f64::max);
        let size = if is_scaled { 1.0 } else { (max_spread / self.weight).sqrt() };
        let mut constant = (0..self.mean.len()).filter(|i| self.varying.binary_search(i).is_err());
        ensure(
            constant.all(|i| is_damped && self.center[i] <= 100.0 * size),
            "a column is constant",
        )
    }

    /// The variance that the scaler would divide out of a varying column.
    fn get_unit(&self, index: usize, penalty: Penalty) -> f64 {
        if penalty.is_scaled { self.spread[index] / self.weight } else { 1.0 }
    }

    /// The square roots of the diagonal of the penalized scatter matrix.
    pub fn compute_scales(&self, penalty: Penalty) -> Vec<f64> {
        let get_diagonal = |i: usize| self.spread[i] + penalty.alpha * self.get_unit(i, penalty);
        (0..self.spread.len()).map(|i| get_diagonal(i).sqrt()).collect()
    }

    /// The penalized scatter matrix at unit diagonal, where columns' scales cost no precision.
    pub fn make_system(&self, penalty: Penalty) -> Result<Vec<f64>> {
        let scales = self.compute_scales(penalty);
        make_matrix(scales.len(), scales.len(), |i, j| self.get_system_entry(&scales, i, j))
    }

    fn get_system_entry(&self, scales: &[f64], i: usize, j: usize) -> f64 {
        if i == j { 1.0 } else { self.scatter[i * scales.len() + j] / (scales[i] * scales[j]) }
    }

    /// `inverse` is that of `make_system`. `cutoff` is the relative size below which the estimator
    /// drops a singular value, if it does. `margin` multiplies the estimate of the rounding.
    pub fn solve(
        &self,
        inverse: &[f64],
        penalty: Penalty,
        cutoff: Option<f64>,
        margin: f64,
    ) -> Result<Solution> {
        let (scales, target_count) = (self.compute_scales(penalty), self.y_mean.len());
        let size = scales.len();
        ensure(inverse.len() == size * size, "the inverse must match the system")?;
        let system_norm = compute_norm(size, |i, j| self.get_system_entry(&scales, i, j));
        let mut condition = system_norm * compute_norm(size, |i, j| inverse[i * size + j]);
        if let Some(cutoff) = cutoff {
            let ratio = self.bound_singular_ratio(inverse, &scales, penalty);
            let keeps_all = 2.0 * margin * ratio * cutoff.max(1e-10) < 1.0;
            ensure(keeps_all, "LinearRegression may drop a singular value")?;
            condition += ratio / 10.0;
        }

        let mut solution = Solution {
            coef: make_matrix(self.mean.len(), target_count, |_, _| 0.0)?,
            level: self.y_mean.clone(),
            residual_squares: self.y_spread.clone(),
        };
        let mut right_side = vec![0.0; size];
        for target in 0..target_count {
            let get_cross = |i: usize| self.cross[i * target_count + target];
            right_side.iter_mut().enumerate().for_each(|(i, out)| *out = get_cross(i) / scales[i]);
            let mut squared_size = self.y_spread[target];
            let mut level_size = self.y_center[target];
            for (i, (row, &column)) in inverse.chunks_exact(size).zip(&self.varying).enumerate() {
                let standard: f64 = row.iter().zip(&right_side).map(|(a, b)| a * b).sum();
                let coef = standard / scales[i];
                let shrinkage = coef * penalty.alpha * self.get_unit(i, penalty);
                solution.coef[column * target_count + target] = coef;
                solution.level[target] -= self.mean[column] * coef;
                solution.residual_squares[target] -= coef * (get_cross(i) + shrinkage);
                squared_size += standard * standard;
                level_size += self.center[column] * coef.abs();
            }
            let rounding = margin * self.cancellation * condition * squared_size.sqrt()
                + self.weight.sqrt() * level_size;
            ensure(
                rounding < TOLERANCE * solution.residual_squares[target].sqrt(),
                "the rounding error is large relative to the residuals",
            )?;
        }
        Ok(solution)
    }

    /// An upper bound on the ratio of the singular values that the estimator would see.
    fn bound_singular_ratio(&self, inverse: &[f64], scales: &[f64], penalty: Penalty) -> f64 {
        let (mut trace, mut inverse_trace) = (0.0, 0.0);
        for (i, scale) in scales.iter().enumerate() {
            let unit = self.get_unit(i, penalty);
            trace += self.spread[i] / unit;
            inverse_trace += inverse[i * scales.len() + i] * unit / (scale * scale);
        }
        (trace * inverse_trace).abs().sqrt()
    }
}

fn make_matrix(
    row_count: usize,
    column_count: usize,
    get_entry: impl Fn(usize, usize) -> f64,
) -> Result<Vec<f64>> {
    let mut matrix = memory::collect((0..row_count * column_count).map(|_| 0.0))?;
    for (i, row) in matrix.chunks_exact_mut(column_count).enumerate() {
        row.iter_mut().enumerate().for_each(|(j, entry)| *entry = get_entry(i, j));
    }
    Ok(matrix)
}

/// The largest absolute row sum of a square matrix.
fn compute_norm(size: usize, get_entry: impl Fn(usize, usize) -> f64) -> f64 {
    (0..size).map(|i| (0..size).map(|j| get_entry(i, j).abs()).sum()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    // x = 0, 1, 2 and y = 1, 2, 6.
    const MOMENTS: Moments =
        Moments { gram: &[3.0, 3.0, 3.0, 5.0], cross: &[9.0, 14.0], squares: &[41.0] };
    const NO_PENALTY: Penalty = Penalty { alpha: 0.0, is_scaled: false };

    #[test]
    fn solves_a_simple_regression() {
        let sums = CenteredSums::new(MOMENTS, MOMENTS, [&[0.0], &[0.0]], true).unwrap();
        assert_eq!(sums.make_system(NO_PENALTY).unwrap(), [1.0]);
        let solution = sums.solve(&[1.0], NO_PENALTY, Some(1e-6), 1.0).unwrap();
        let actual = [solution.coef[0], solution.level[0], solution.residual_squares[0]];
        assert!(actual.iter().zip([2.5, 0.5, 1.5]).all(|(a, b)| (a - b).abs() < 1e-12));
    }

    #[test]
    fn rejects_mismatched_shapes_and_non_finite_inverses() {
        assert!(CenteredSums::new(MOMENTS, MOMENTS, [&[0.0; 2], &[0.0]], true).is_err());
        let sums = CenteredSums::new(MOMENTS, MOMENTS, [&[0.0], &[0.0]], true).unwrap();
        assert!(sums.solve(&[], NO_PENALTY, None, 1.0).is_err());
        assert!(sums.solve(&[f64::NAN], NO_PENALTY, None, 1.0).is_err());
    }
}
