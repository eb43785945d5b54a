//! The summaries behind the metrics.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Native, Viewed, matrix_of};
use super::compute;
use crate::error::{Error, Result, ensure};
use crate::metrics::classes::LabelPairs;
use crate::metrics::indicators;
use crate::metrics::probabilities::ClassScores;
use crate::metrics::ranking::{self, Binary, Keep};
use crate::metrics::residuals::{Loss, Residuals};
use crate::metrics::sums::{self, Weights};
use crate::table::Table;
use crate::{memory, parallel};

fn optional<'a>(array: &'a Option<Viewed>) -> PyResult<Option<Table<'a>>> {
    array.as_ref().map(Viewed::table).transpose()
}

fn row_weights<'a>(weights: &'a Option<Viewed>, row_count: usize) -> PyResult<Weights<'a>> {
    Ok(optional(weights)?.map(|weights| weights.only_column(row_count)).transpose()?)
}

#[pyfunction]
pub fn total(py: Python<'_>, values: Viewed) -> PyResult<f64> {
    let values = values.table()?.column(0);
    compute(py, values.rows(), || Ok(sums::total(values)))
}

fn over_residuals<T: Send>(
    py: Python<'_>,
    (truth, predicted, weights): (Viewed, Viewed, Option<Viewed>),
    kernel: impl FnOnce(Residuals) -> Result<T> + Send,
) -> PyResult<T> {
    let residuals = Residuals::new(truth.table()?, predicted.table()?, optional(&weights)?)?;
    compute(py, residuals.truth.cells(), || kernel(residuals))
}

/// One figure for each output.
#[pyfunction]
pub fn summarize_residuals<'py>(
    py: Python<'py>,
    arrays: (Viewed<'py>, Viewed<'py>, Option<Viewed<'py>>),
    summary: &str,
    parameter: f64,
) -> PyResult<Vec<f64>> {
    over_residuals(py, arrays, |residuals| match summary {
        "squared" => residuals.total_loss(Loss::Squared),
        "absolute" => residuals.total_loss(Loss::Absolute),
        "pinball" => residuals.total_loss(Loss::Pinball(parameter)),
        "relative" => residuals.total_loss(Loss::Relative),
        "squared_log" => residuals.total_loss(Loss::SquaredLog),
        "tweedie" => residuals.total_loss(Loss::Tweedie(parameter)),
        "largest" => residuals.largest_error(),
        "median" => residuals.median_error(),
        "distance_from_median" => residuals.distance_from_median(),
        _ => Err(Error::Invalid("unknown summary")),
    })
}

#[pyfunction]
pub fn variation<'py>(
    py: Python<'py>,
    arrays: (Viewed<'py>, Viewed<'py>, Option<Viewed<'py>>),
    centered: bool,
) -> PyResult<(Vec<f64>, Vec<f64>)> {
    over_residuals(py, arrays, |residuals| Ok(residuals.variation(centered)?.into_iter().unzip()))
}

fn over_labels<T: Send>(
    py: Python<'_>,
    (truth, predicted, weights): (Native, Native, Option<Viewed>),
    kernel: impl FnOnce(LabelPairs) -> Result<T> + Send,
) -> PyResult<T> {
    let truth = truth.numbers()?;
    let pairs = LabelPairs::new(truth, predicted.numbers()?, optional(&weights)?)?;
    compute(py, truth.len(), || kernel(pairs))
}

#[pyfunction]
pub fn count_matches(
    py: Python<'_>,
    truth: Native,
    predicted: Native,
    weights: Option<Viewed>,
) -> PyResult<Option<(f64, f64)>> {
    over_labels(py, (truth, predicted, weights), |pairs| Ok(pairs.matches()))
}

/// The labels with their confusion matrix or their outcomes, if they are few, nearby integers.
#[pyfunction]
pub fn count_few_classes<'py>(
    py: Python<'py>,
    truth: Native,
    predicted: Native,
    weights: Option<Viewed>,
    as_matrix: bool,
) -> PyResult<Option<(Vec<i64>, Array<'py>)>> {
    let found = over_labels(py, (truth, predicted, weights), |pairs| Ok(pairs.confusion()))?;
    let Some(found) = found else { return Ok(None) };
    let classes = found.labels.len();
    let counts = if as_matrix {
        matrix_of(py, classes, &found.cells)
    } else {
        matrix_of(py, 3, &found.outcomes())
    };
    Ok(Some((found.labels, counts?)))
}

#[pyfunction]
pub fn count_outcomes<'py>(
    py: Python<'py>,
    truth: Native,
    predicted: Native,
    weights: Option<Viewed>,
    classes: usize,
) -> PyResult<Array<'py>> {
    matrix_of(
        py,
        3,
        &over_labels(py, (truth, predicted, weights), |pairs| pairs.outcomes(classes))?,
    )
}

#[pyfunction]
pub fn count_indicators<'py>(
    py: Python<'py>,
    ones: [Native; 2],
    shape: [usize; 2],
    weights: Option<Viewed>,
    by_row: bool,
) -> PyResult<Array<'py>> {
    let (ones, weights) =
        ([ones[0].indices()?, ones[1].indices()?], row_weights(&weights, shape[0])?);
    let items = shape[0].max(ones[0].len());
    matrix_of(py, 3, &compute(py, items, || indicators::outcomes(ones, shape, weights, by_row))?)
}

#[pyfunction]
pub fn probability_losses(
    py: Python<'_>,
    truth: Viewed,
    scores: Viewed,
    weights: Option<Viewed>,
    clip: f64,
    tolerance: f64,
) -> PyResult<(f64, f64, bool, bool)> {
    let scores = scores.table()?;
    let problem = ClassScores::new(truth.table()?, scores, optional(&weights)?)?;
    let found = compute(py, scores.cells(), || Ok(problem.losses(clip, tolerance)))?;
    Ok((found.log, found.squared, found.leaves_unit_interval, found.is_unnormalized))
}

#[pyfunction]
pub fn top_k_hits(
    py: Python<'_>,
    truth: Viewed,
    scores: Viewed,
    weights: Option<Viewed>,
    k: usize,
) -> PyResult<f64> {
    let scores = scores.table()?;
    let problem = ClassScores::new(truth.table()?, scores, optional(&weights)?)?;
    compute(py, scores.cells(), || problem.top_k_hits(k))
}

/// For each column of `scores`: the two areas, and the negative and positive weight.
///
/// `truth` is a table of ones and zeros like `scores`, or one column of class codes. Column `i`
/// then scores class `first_class + i` against the rest.
#[pyfunction]
pub fn ranking_areas<'py>(
    py: Python<'py>,
    truth: Viewed,
    scores: Viewed,
    weights: Option<Viewed>,
    first_class: usize,
) -> PyResult<Option<Array<'py>>> {
    let (truth, scores) = (truth.table()?, scores.table()?);
    let weights = row_weights(&weights, scores.rows())?;
    let by_code = truth.columns() == 1;
    ensure(by_code || truth.shape() == scores.shape(), "expected one score per label")?;
    let found = compute(py, scores.cells(), || {
        let mut found = memory::zeroed::<[f64; 4]>(scores.columns())?;
        // Long columns share the threads among themselves.
        let nanos = if scores.rows() > 1 << 15 { 0 } else { scores.cells().saturating_mul(8) };
        let shares = parallel::fill(&mut found, nanos, |first, found| -> Result<bool> {
            for (slot, column) in found.iter_mut().zip(first..) {
                let (labels, positive) =
                    if by_code { (0, first_class.saturating_add(column)) } else { (column, 1) };
                let (truth, scores) = (truth.column(labels), scores.column(column));
                let problem = Binary { truth, positive: positive as f64, scores, weights };
                let Some(areas) = ranking::areas(problem)? else { return Ok(false) };
                *slot = [areas.roc, areas.precision, areas.negatives, areas.positives];
            }
            Ok(true)
        });
        Ok(shares
            .into_iter()
            .try_fold(true, |all, share| share.map(|share| all & share))?
            .then_some(found))
    })?;
    found.map(|found| matrix_of(py, found.len(), found.as_flattened())).transpose()
}

type Curve<'py> = [Bound<'py, PyArray1<f64>>; 3];

#[pyfunction]
pub fn ranking_curve<'py>(
    py: Python<'py>,
    truth: Viewed,
    scores: Viewed,
    weights: Option<Viewed>,
    positive: f64,
    keep: &str,
) -> PyResult<Option<Curve<'py>>> {
    let truth = truth.table()?.column(0);
    let (scores, weights) =
        (scores.table()?.only_column(truth.rows())?, row_weights(&weights, truth.rows())?);
    let keep = match keep {
        "corners" => Keep::Corners,
        "recall_changes" => Keep::RecallChanges,
        "all" => Keep::All,
        _ => return Err(Error::Invalid("unknown choice of points").into()),
    };
    let problem = Binary { truth, positive, scores, weights };
    let found = compute(py, truth.rows(), || ranking::curve(problem, keep))?;
    Ok(found.map(|columns| columns.map(|column| column.into_pyarray(py))))
}
