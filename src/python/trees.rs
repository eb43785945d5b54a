//! Trees and forests.

use bytemuck::Pod;
use numpy::{Element, PyArrayDescrMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::arrays::{Array, Fresh, Native};
use super::{compute, interruptible};
use crate::error::Error;
use crate::trees::{
    Criterion, FeatureRanks, Forest, Sampling, TrainingSet, TreeParams, count_rows,
};

fn read_values<'a, T: Element + Pod>(array: &'a Native) -> PyResult<&'a [T]> {
    let actual = array.dtype();
    let expected = T::get_dtype(actual.py());
    if !actual.is_equiv_to(&expected) {
        return Err(PyTypeError::new_err(format!("expected dtype {expected}, got {actual}")));
    }
    array.cast()
}

#[pyclass(frozen, name = "FeatureRanks", module = "foldwise._core")]
pub struct PyFeatureRanks(FeatureRanks);

#[pymethods]
impl PyFeatureRanks {
    #[new]
    fn new(py: Python<'_>, values: Native, feature_count: usize) -> PyResult<Self> {
        let values = read_values(&values)?;
        interruptible(|poll| {
            compute(py, values.len(), || FeatureRanks::new(values, feature_count, poll))
        })
        .map(Self)
    }
}

/// The fields of `TreeParams`, in order.
type ParamsTuple = (String, usize, usize, u32, usize, f64);

fn parse_params(params: ParamsTuple) -> PyResult<TreeParams> {
    let (name, max_depth, min_samples_split, min_samples_leaf, max_features, min_impurity_decrease) =
        params;
    let criterion = match name.as_str() {
        "gini" => Criterion::Gini,
        "entropy" | "log_loss" => Criterion::Entropy,
        "squared_error" => Criterion::SquaredError,
        _ => return Err(Error::Invalid("criterion is not supported").into()),
    };
    Ok(TreeParams {
        criterion,
        max_depth,
        min_samples_split,
        min_samples_leaf,
        max_features,
        min_impurity_decrease,
    })
}

#[pyclass(frozen, name = "Forest", module = "foldwise._core")]
pub struct PyForest(Forest);

#[pymethods]
impl PyForest {
    /// With `draw_count`, `weights` is the bootstrap's float64 CDF, or None for a uniform one.
    /// Without, it holds the uint32 weights of every tree.
    #[new]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python<'_>,
        ranks: &PyFeatureRanks,
        rows: Native,
        targets: Native,
        weights: Option<Native>,
        draw_count: Option<u32>,
        params: ParamsTuple,
        seeds: Native,
        is_ensemble: bool,
    ) -> PyResult<Self> {
        let sampling = match (draw_count, &weights) {
            (Some(draw_count), cdf) => {
                Sampling::Bootstrap { draw_count, cdf: cdf.as_ref().map(read_values).transpose()? }
            }
            (None, Some(weights)) => Sampling::Fixed(read_values(weights)?),
            (None, None) => return Err(Error::Invalid("weights or draw_count is required").into()),
        };
        let data = TrainingSet {
            ranks: &ranks.0,
            rows: rows.indices()?,
            targets: read_values(&targets)?,
            sampling,
        };
        let (params, seeds) = (parse_params(params)?, read_values(&seeds)?);
        let item_count =
            data.rows.len().saturating_mul(seeds.len()).saturating_mul(params.max_features);
        interruptible(|poll| {
            compute(py, item_count, || Forest::grow(&data, params, seeds, is_ensemble, poll))
        })
        .map(Self)
    }

    /// A row for each row of `values`: the class probabilities, or the predicted target.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        values: Native,
        tree_count: usize,
    ) -> PyResult<Array<'py>> {
        let values = read_values(&values)?;
        let row_count = count_rows(values, self.0.feature_count)?;
        let mut array = Fresh::new(numpy::dtype::<f64>(py), &[row_count, self.0.output_count])?;
        let out = array.slice();
        let item_count = row_count.saturating_mul(tree_count);
        interruptible(|poll| {
            compute(py, item_count, || self.0.predict(values, tree_count, out, poll))
        })?;
        Ok(array.finish())
    }
}
