//! The splitting schemes.

use std::ops::Range;

use pyo3::prelude::*;

use super::arrays::{Array, Fresh, Native};
use super::partition::{PyPartition, Split, new_split, widened};
use super::random::{Random, compute_with};
use super::{compute, interruptible};
use crate::error::check_rows;
use crate::folds::{gaps, write_runs};
use crate::split::{
    self, balanced_groups::Contents, bootstrap::Resample, multilabel::LabelSets,
    stratified_shuffle::Strata,
};

type MaybeRandom<'py> = Option<PyRefMut<'py, Random>>;

#[pyfunction]
pub fn permutation<'py>(
    py: Python<'py>,
    row_count: usize,
    random: &mut Random,
) -> PyResult<Array<'py>> {
    check_rows(row_count)?;
    let mut array = Fresh::for_indices(py, row_count)?;
    let out = array.slice();
    random.compute(py, row_count, |shuffler| shuffler.permutation(out))?;
    Ok(array.finish())
}

#[pyfunction]
pub fn row_numbers(py: Python<'_>, row_count: usize) -> PyResult<Array<'_>> {
    Ok(split_at_runs(py, row_count, Vec::new())?.0)
}

#[pyfunction]
pub fn split_at_runs(
    py: Python<'_>,
    row_count: usize,
    test: Vec<(usize, usize)>,
) -> PyResult<Split<'_>> {
    let test: Vec<_> = test.into_iter().map(|(start, end)| start..end).collect();
    let train = gaps(row_count, &test)?;
    let test_count: usize = test.iter().map(Range::len).sum();
    new_split(py, row_count - test_count, test_count, |train_out, test_out| {
        compute(py, row_count, || {
            write_runs(&train, train_out);
            write_runs(&test, test_out);
            Ok(())
        })
    })
}

#[pyfunction]
pub fn kfold(
    py: Python<'_>,
    row_count: usize,
    split_count: usize,
    random: MaybeRandom,
) -> PyResult<PyPartition> {
    compute_with(py, random, row_count, |shuffler| {
        split::kfold::assign(row_count, split_count, shuffler)
    })
    .map(PyPartition)
}

#[pyfunction]
pub fn stratified_kfold(
    py: Python<'_>,
    classes: &PyPartition,
    split_count: usize,
    random: MaybeRandom,
) -> PyResult<PyPartition> {
    compute_with(py, random, classes.0.rows(), |shuffler| {
        split::stratified_kfold::assign(&classes.0, split_count, shuffler).map(PyPartition)
    })
}

#[pyfunction]
pub fn group_kfold(
    py: Python<'_>,
    groups: &PyPartition,
    split_count: usize,
    random: MaybeRandom,
) -> PyResult<PyPartition> {
    compute_with(py, random, groups.0.rows(), |shuffler| {
        split::group_kfold::assign(&groups.0, split_count, shuffler).map(PyPartition)
    })
}

#[pyfunction]
pub fn stratified_group_kfold(
    py: Python<'_>,
    classes: &PyPartition,
    groups: &PyPartition,
    split_count: usize,
    random: MaybeRandom,
) -> PyResult<PyPartition> {
    let items = groups.0.rows().saturating_mul(split_count);
    interruptible(|poll| {
        compute_with(py, random, items, |shuffler| {
            split::stratified_group_kfold::assign(
                &classes.0,
                &groups.0,
                split_count,
                shuffler,
                poll,
            )
        })
    })
    .map(PyPartition)
}

#[pyfunction]
pub fn regression_kfold(
    py: Python<'_>,
    ranks: &PyPartition,
    values: Native,
    split_count: usize,
    random: MaybeRandom,
) -> PyResult<PyPartition> {
    let values = values.cast()?;
    compute_with(py, random, values.len(), |shuffler| {
        split::regression_kfold::assign(&ranks.0, values, split_count, shuffler).map(PyPartition)
    })
}

#[pyfunction]
pub fn bootstrap_split<'py>(
    py: Python<'py>,
    row_count: usize,
    groups: Option<&PyPartition>,
    random: &mut Random,
) -> PyResult<Split<'py>> {
    let groups = groups.map(|groups| &groups.0);
    let resample =
        random.compute(py, row_count, |shuffler| Resample::new(row_count, groups, shuffler))?;
    let (train_count, test_count) = resample.sizes();
    new_split(py, train_count, test_count, |train, test| {
        compute(py, row_count, || {
            resample.write(train, test);
            Ok(())
        })
    })
}

#[pyclass(frozen, name = "GroupContents", module = "foldwise._core")]
pub struct PyGroupContents(Contents);

#[pymethods]
impl PyGroupContents {
    #[new]
    fn new(py: Python<'_>, groups: &PyPartition, classes: Option<&PyPartition>) -> PyResult<Self> {
        let classes = classes.map(|classes| &classes.0);
        compute(py, groups.0.rows(), || Contents::new(&groups.0, classes)).map(Self)
    }

    fn assign_folds<'py>(
        &self,
        py: Python<'py>,
        sizes: Native,
        needed: usize,
        changes: usize,
        random: &mut Random,
    ) -> PyResult<(Array<'py>, f64)> {
        let sizes = sizes.indices()?;
        let (parts, error) = interruptible(|poll| {
            random.compute(py, self.0.groups(), |shuffler| {
                self.0.assign_folds(sizes, needed, changes, shuffler, poll)
            })
        })?;
        Ok((widened(py, &parts)?, error))
    }
}

#[pyclass(frozen, name = "LabelSets", module = "foldwise._core")]
pub struct PyLabelSets(LabelSets);

#[pymethods]
impl PyLabelSets {
    #[new]
    fn new(py: Python<'_>, ones: Native, row_count: usize, labels: usize) -> PyResult<Self> {
        let ones = ones.indices()?;
        compute(py, ones.len(), || LabelSets::new(ones, row_count, labels)).map(Self)
    }

    fn assign_folds(
        &self,
        py: Python<'_>,
        sizes: Native,
        random: MaybeRandom,
    ) -> PyResult<PyPartition> {
        let sizes = sizes.indices()?;
        interruptible(|poll| {
            compute_with(py, random, self.0.rows(), |shuffler| {
                self.0.assign_folds(sizes, shuffler, poll)
            })
        })
        .map(PyPartition)
    }
}

#[pyclass(frozen, name = "Strata", module = "foldwise._core")]
pub struct PyStrata(Strata);

#[pymethods]
impl PyStrata {
    #[new]
    fn new(py: Python<'_>, classes: &PyPartition) -> PyResult<Self> {
        compute(py, classes.0.rows(), || Strata::new(&classes.0)).map(Self)
    }

    fn split<'py>(
        &self,
        py: Python<'py>,
        train_count: usize,
        test_count: usize,
        random: &mut Random,
    ) -> PyResult<Split<'py>> {
        new_split(py, train_count, test_count, |train, test| {
            random.compute(py, self.0.rows(), |shuffler| self.0.split(shuffler, train, test))
        })
    }
}
