//! Resamples for bootstrap intervals. Each has its own seed, so threads can share them.

use pyo3::prelude::*;

use super::arrays::{Array, Fresh, Native, array_of, matrix_of};
use super::compute;
use super::partition::PyPartition;
use super::random::Random;
use crate::memory;
use crate::metrics::resampled::{Ranked, write_counts};

#[pyfunction]
pub fn seeds<'py>(py: Python<'py>, count: usize, random: &mut Random) -> PyResult<Array<'py>> {
    let seeds = random
        .compute(py, count, |shuffler| memory::collect((0..count).map(|_| shuffler.word())))?;
    array_of(py, seeds.into_iter())
}

/// A row for each seed: how often each row of the data is drawn.
#[pyfunction]
pub fn resample_counts<'py>(
    py: Python<'py>,
    row_count: usize,
    groups: Option<&PyPartition>,
    seeds: Native,
) -> PyResult<Array<'py>> {
    let (groups, seeds) = (groups.map(|groups| &groups.0), seeds.cast()?);
    let mut array = Fresh::new(numpy::dtype::<f64>(py), &[seeds.len(), row_count])?;
    let out = array.slice();
    compute(py, out.len(), || write_counts(row_count, groups, seeds, out))?;
    Ok(array.finish())
}

#[pyclass(frozen, name = "Ranked", module = "foldwise._core")]
pub struct PyRanked(Ranked);

#[pymethods]
impl PyRanked {
    #[new]
    fn new(
        py: Python<'_>,
        ranks: &PyPartition,
        is_positive: Native,
        groups: Option<&PyPartition>,
    ) -> PyResult<Self> {
        let (is_positive, groups) = (is_positive.cast()?, groups.map(|groups| &groups.0));
        compute(py, ranks.0.rows(), || Ranked::new(&ranks.0, is_positive, groups)).map(Self)
    }

    /// A row for each seed: the ROC AUC and the average precision.
    fn areas<'py>(&self, py: Python<'py>, seeds: Native) -> PyResult<Array<'py>> {
        let seeds = seeds.cast()?;
        let found = compute(py, self.0.rows().saturating_mul(seeds.len()), || {
            memory::collect(self.0.areas(seeds)?.iter().map(|each| [each.roc, each.precision]))
        })?;
        matrix_of(py, found.len(), found.as_flattened())
    }
}
