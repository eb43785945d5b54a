//! Sums over the differences between truth and prediction, one for each output.

use std::iter::zip;
use std::ops::Range;

use super::elementary::{ln, ln_1p, powers};
use super::moments::Moments;
use super::sums::{Weights, apply, map_chunks, sum_pairs, weighted_sum, weights_of};
use crate::error::{Result, ensure};
use crate::memory;
use crate::numbers::{BLOCK, blocks};
use crate::simd::vectorized;
use crate::table::{Buffer, Column, Table};

/// A row outside the loss's domain makes it NaN.
#[derive(Clone, Copy)]
pub enum Loss {
    Squared,
    Absolute,
    Pinball(f64),
    Relative,
    SquaredLog,
    Tweedie(f64),
}

#[derive(Clone, Copy)]
pub struct Residuals<'a> {
    pub truth: Table<'a>,
    pub predicted: Table<'a>,
    pub weights: Weights<'a>,
}

/// Reads blocks of two columns.
pub(super) struct Reader([Buffer; 2]);

impl Reader {
    pub fn new() -> Self {
        Self([[0.0; BLOCK]; 2])
    }

    fn values<'a>(&'a mut self, columns: [Column<'a>; 2], rows: Range<usize>) -> [&'a [f64]; 2] {
        let [left, right] = &mut self.0;
        [columns[0].floats(rows.clone(), left), columns[1].floats(rows, right)]
    }

    /// Two blocks with the same difference as the columns, even where integers exceed 2^53.
    pub fn operands<'a>(
        &'a mut self,
        columns: [Column<'a>; 2],
        rows: Range<usize>,
    ) -> [&'a [f64]; 2] {
        const EXACT: f64 = (1u64 << 53) as f64;
        if columns.iter().any(|column| column.is_wide()) {
            let [left, right] = self.values(columns, rows.clone());
            let is_exact = |(a, b): (&f64, &f64)| (a.abs() < EXACT) & (b.abs() < EXACT);
            if !vectorized!(left.iter().zip(right).fold(true, |all, pair| all & is_exact(pair))) {
                let mut differences = [0.0; BLOCK];
                for (at, row) in rows.clone().enumerate() {
                    let lost = |operand: usize, rounded: f64| {
                        columns[operand].wide(row).map_or(0, |exact| exact - rounded as i128)
                    };
                    let correction = lost(0, left[at]) - lost(1, right[at]);
                    differences[at] = left[at] - right[at] + correction as f64;
                }
                self.0 = [differences, [0.0; BLOCK]];
                return [&self.0[0][..rows.len()], &self.0[1][..rows.len()]];
            }
        }
        self.values(columns, rows)
    }
}

#[inline(always)]
fn only_if(is_valid: bool, value: f64) -> f64 {
    if is_valid { value } else { f64::NAN }
}

/// The loss of each row.
#[inline(always)]
fn losses<'a>(loss: Loss, pair: [&[f64]; 2], out: &'a mut Buffer) -> &'a [f64] {
    match loss {
        Loss::Squared | Loss::Tweedie(0.0) => apply(pair, out, |t, p| (t - p) * (t - p)),
        Loss::Absolute => apply(pair, out, |t, p| (t - p).abs()),
        Loss::Pinball(alpha) => {
            apply(pair, out, |t, p| (t - p) * if t >= p { alpha } else { alpha - 1.0 })
        }
        Loss::Relative => apply(pair, out, |t, p| (t - p).abs() / t.abs().max(f64::EPSILON)),
        Loss::SquaredLog => apply(
            pair,
            out,
            #[inline(always)]
            |t, p| {
                // One logarithm of a ratio is quicker than a difference of two, and cannot cancel.
                let lower = 1.0 + if t < p { t } else { p };
                only_if(lower > 0.0, ln_1p((t - p).abs() / lower).powi(2))
            },
        ),
        Loss::Tweedie(1.0) => apply(
            pair,
            out,
            #[inline(always)]
            |t, p| only_if(p > 0.0, 2.0 * (t * ln(if t == 0.0 { 1.0 } else { t / p }) - t + p)),
        ),
        Loss::Tweedie(2.0) => apply(
            pair,
            out,
            #[inline(always)]
            |t, p| {
                let ratio = t / p;
                only_if(p > 0.0, 2.0 * (ratio - ln(ratio) - 1.0))
            },
        ),
        Loss::Tweedie(order) => tweedie(order, pair, out),
    }
}

#[inline(always)]
fn tweedie<'a>(order: f64, [truth, predicted]: [&[f64]; 2], out: &'a mut Buffer) -> &'a [f64] {
    let (one, two) = (1.0 - order, 2.0 - order);
    let [by_one, by_two] = [1.0 / one, 1.0 / two];
    let (allows_zero, allows_negative) = (order < 2.0, order < 0.0);
    // In terms of the ratio, a perfect prediction costs exactly nothing.
    let [ratios, raised] = &mut [[0.0; BLOCK]; 2];
    let ratios = apply([truth, predicted], ratios, |t, p| t / p);
    let (raised, out) = (&mut raised[..truth.len()], &mut out[..truth.len()]);
    powers(ratios, two, raised);
    powers(predicted, two, out);
    for ((out, &t), (&ratio, &raised)) in zip(zip(&mut *out, truth), zip(ratios, &*raised)) {
        let raised = if t > 0.0 { raised } else { 0.0 };
        let is_valid = (t > 0.0) | ((t == 0.0) & allows_zero) | allows_negative;
        let scaled = ((raised - 1.0) * by_two - (ratio - 1.0)) * by_one;
        *out = only_if(is_valid, 2.0 * *out * scaled);
    }
    out
}

#[inline(always)]
fn sum_losses(loss: Loss, pair: [&[f64]; 2], weights: Option<&[f64]>, scratch: &mut Buffer) -> f64 {
    match (loss, weights) {
        // These two keep up with memory only if the losses are never stored.
        (Loss::Squared, None) => sum_pairs(pair[0], pair[1], |t, p| (t - p) * (t - p)),
        (Loss::Absolute, None) => sum_pairs(pair[0], pair[1], |t, p| (t - p).abs()),
        _ => weighted_sum(losses(loss, pair, scratch), weights, |loss| loss),
    }
}

/// What `reduce` lends to the function that sums up one block.
struct Block<'a> {
    output: usize,
    rows: Range<usize>,
    weights: Option<&'a [f64]>,
    reader: &'a mut Reader,
    scratch: &'a mut Buffer,
}

impl<'a> Residuals<'a> {
    pub fn new(truth: Table<'a>, predicted: Table<'a>, weights: Option<Table<'a>>) -> Result<Self> {
        ensure(truth.shape() == predicted.shape(), "truth and prediction must have one shape")?;
        let weights = weights.map(|weights| weights.only_column(truth.rows())).transpose()?;
        Ok(Self { truth, predicted, weights })
    }

    pub(super) fn pair(&self, output: usize) -> [Column<'a>; 2] {
        [self.truth.column(output), self.predicted.column(output)]
    }

    fn reduce<R: Copy + Default + Send>(
        &self,
        cost: usize,
        summary: impl Fn(Block) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<Vec<R>> {
        let outputs = self.truth.columns();
        let mut chunks = map_chunks(self.truth.rows(), cost * outputs, |rows| -> Result<Vec<R>> {
            let mut found = memory::collect(std::iter::repeat_n(R::default(), outputs))?;
            let (reader, [scratch, buffer]) = (&mut Reader::new(), &mut [[0.0; BLOCK]; 2]);
            for rows in blocks(rows) {
                let weights = weights_of(self.weights, rows.clone(), buffer);
                for (output, so_far) in found.iter_mut().enumerate() {
                    let block = Block { output, rows: rows.clone(), weights, reader, scratch };
                    *so_far = merge(*so_far, summary(block));
                }
            }
            Ok(found)
        })
        .into_iter();
        let mut all = chunks.next().unwrap_or(Ok(Vec::new()))?;
        for chunk in chunks {
            all.iter_mut().zip(chunk?).for_each(|(all, chunk)| *all = merge(*all, chunk));
        }
        Ok(all)
    }

    /// The weighted sum of the loss.
    pub fn total_loss(&self, loss: Loss) -> Result<Vec<f64>> {
        let by_difference =
            matches!(loss, Loss::Squared | Loss::Absolute | Loss::Pinball(_) | Loss::Tweedie(0.0));
        let summary = |Block { output, rows, weights, reader, scratch }: Block| {
            let columns = self.pair(output);
            let pair = if by_difference {
                reader.operands(columns, rows)
            } else {
                reader.values(columns, rows)
            };
            vectorized!(sum_losses(loss, pair, weights, scratch))
        };
        self.reduce(if by_difference { 1 } else { 4 }, summary, |a, b| a + b)
    }

    pub fn largest_error(&self) -> Result<Vec<f64>> {
        // The bits of magnitudes order as they do, with NaN above all.
        let summary = |block: Block| {
            let [truth, predicted] = block.reader.operands(self.pair(block.output), block.rows);
            vectorized!(
                truth
                    .iter()
                    .zip(predicted)
                    .map(|(t, p)| (t - p).abs().to_bits() as i64)
                    .fold(0, i64::max)
            )
        };
        Ok(self
            .reduce(1, summary, i64::max)?
            .into_iter()
            .map(|bits| f64::from_bits(bits as u64))
            .collect())
    }

    /// Sums of squares: of the residuals, about their mean if `centered`, and of the truth about
    /// its mean.
    pub fn variation(&self, centered: bool) -> Result<Vec<(f64, f64)>> {
        // Measuring from a row that counts keeps a large mean from costing precision, and makes
        // the variation of a constant exactly zero.
        let anchor = self.heaviest_row();
        let offsets =
            memory::collect((0..if centered { self.truth.columns() } else { 0 }).map(|output| {
                let mut reader = Reader::new();
                let [truth, predicted] = reader.operands(self.pair(output), anchor..anchor + 1);
                truth[0] - predicted[0]
            }))?;
        let summary = |Block { output, rows, weights, reader, scratch }: Block| {
            let pair = reader.operands(self.pair(output), rows.clone());
            let errors = vectorized!(match offsets.get(output) {
                Some(&offset) => Moments::of(pair, offset, weights, scratch),
                None => Moments::about_zero(sum_losses(Loss::Squared, pair, weights, scratch)),
            });
            let truth = self.truth.column(output);
            let pair = reader.operands([truth, truth.repeating(anchor)], rows);
            (errors, vectorized!(Moments::of(pair, 0.0, weights, scratch)))
        };
        let moments = self.reduce(2, summary, |a, b| (a.0.merge(b.0), a.1.merge(b.1)))?;
        memory::collect(
            moments.iter().map(|(errors, truth)| (errors.variation(), truth.variation())),
        )
    }

    /// The first of the rows that weigh most.
    pub(super) fn heaviest_row(&self) -> usize {
        let Some(weights) = self.weights else { return 0 };
        let (mut buffer, mut heaviest) = ([0.0; BLOCK], (0, 0));
        let size = |weight: &f64| weight.abs().to_bits() as i64;
        for rows in blocks(0..weights.rows()) {
            let block = weights.floats(rows.clone(), &mut buffer);
            let most = vectorized!(block.iter().map(size).fold(0, i64::max));
            if most > heaviest.1 {
                let at = block.iter().position(|weight| size(weight) == most);
                heaviest = (rows.start + at.unwrap_or(0), most);
            }
        }
        heaviest.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::Numbers;
    use crate::table::tests::table_of;

    #[test]
    fn huge_integers_subtract_exactly() {
        let truth = Table::new(Numbers::U64(&[u64::MAX, (1 << 60) + 1]), [2, 1], [1, 1]).unwrap();
        let predicted = [2f64.powi(64), 2f64.powi(60)];
        let residuals = Residuals::new(truth, table_of(&predicted), None).unwrap();
        assert_eq!(residuals.total_loss(Loss::Absolute).unwrap(), [2.0]);
        assert_eq!(residuals.largest_error().unwrap(), [1.0]);
    }

    #[test]
    fn a_constant_has_no_variation() {
        let (mut truth, mut weights) = (vec![0.1; 2000], vec![0.3; 2000]);
        (truth[0], weights[0]) = (7.0, 0.0);
        let residuals =
            Residuals::new(table_of(&truth), table_of(&truth), Some(table_of(&weights)));
        assert_eq!(residuals.unwrap().variation(true).unwrap(), [(0.0, 0.0)]);
    }
}
