use proptest::prelude::*;

use super::*;
use crate::error::Error;

const CRITERIA: [Criterion; 3] = [Criterion::Gini, Criterion::Entropy, Criterion::SquaredError];
const FEATURE_COUNT: usize = 3;

fn make_params(criterion: Criterion, max_depth: usize) -> TreeParams {
    TreeParams {
        criterion,
        max_depth,
        min_samples_split: 2,
        min_samples_leaf: 1,
        max_features: FEATURE_COUNT,
        min_impurity_decrease: -1.0,
    }
}

/// Trains on the first `targets.len()` rows of `values`.
fn grow(
    values: &[f32],
    targets: &[i32],
    sampling: Sampling,
    params: TreeParams,
    seeds: &[u32],
) -> Result<Forest> {
    let ranks = FeatureRanks::new(values, FEATURE_COUNT, &mut Poll::new(&mut || false))?;
    let rows: Vec<i64> = (0..targets.len() as i64).collect();
    let data = TrainingSet { ranks: &ranks, rows: &rows, targets, sampling };
    Forest::grow(&data, params, seeds, true, &mut Poll::new(&mut || false))
}

fn predict(forest: &Forest, values: &[f32], tree_count: usize) -> Vec<f64> {
    let mut out = vec![f64::NAN; values.len() / FEATURE_COUNT * forest.output_count];
    forest.predict(values, tree_count, &mut out, &mut Poll::new(&mut || false)).unwrap();
    out
}

fn generate_dataset() -> impl Strategy<Value = (Vec<f32>, Vec<i32>)> {
    let value = prop_oneof![8 => (-9..9i8).prop_map(f32::from), 1 => Just(f32::NAN)];
    let rows = prop::collection::vec((prop::array::uniform3(value), 0..15), 15..120);
    rows.prop_map(|rows| {
        (rows.iter().flat_map(|row| row.0).collect(), rows.iter().map(|row| row.1).collect())
    })
}

fn compute_squared_error(targets: &[f64]) -> f64 {
    let mean = targets.iter().sum::<f64>() / targets.len() as f64;
    targets.iter().map(|target| (target - mean).powi(2)).sum()
}

proptest! {
    #![proptest_config(crate::test_config())]

    #[test]
    fn ranks_index_the_sorted_distinct_values(values in prop::collection::vec(prop::num::f32::ANY, 1..300)) {
        let ranks = FeatureRanks::new(&values, 1, &mut Poll::new(&mut || false)).unwrap();
        let column = &ranks.columns[0];
        prop_assert!(column.levels.is_sorted_by(|low, high| low < high || (high.is_nan() && !low.is_nan())));
        for (value, &rank) in values.iter().zip(&column.ranks) {
            let level = column.levels[rank as usize];
            prop_assert!(level == *value || (level.is_nan() && value.is_nan()));
        }
    }

    #[test]
    fn stump_has_the_lowest_squared_error((values, targets) in generate_dataset()) {
        let weights = vec![1; targets.len()];
        let params = make_params(Criterion::SquaredError, 1);
        let forest = grow(&values, &targets, Sampling::Fixed(&weights), params, &[0]).unwrap();
        let residuals = predict(&forest, &values, 1).into_iter().zip(&targets);
        let actual: f64 = residuals.map(|(mean, &target)| (mean - f64::from(target)).powi(2)).sum();
        for (feature, threshold) in (0..FEATURE_COUNT).flat_map(|feature| (-9..9i8).map(move |each| (feature, each))) {
            let mut children = [Vec::new(), Vec::new()];
            for (row, &target) in values.chunks(FEATURE_COUNT).zip(&targets) {
                children[usize::from(row[feature] <= f32::from(threshold))].push(f64::from(target));
            }
            let error: f64 = children.iter().map(|child| compute_squared_error(child)).sum();
            prop_assert!(actual <= error + 1e-9);
        }
    }

    /// The extra levels also switch the search from histograms to sorting.
    #[test]
    fn rows_outside_the_training_set_change_nothing((values, targets) in generate_dataset(), criterion in 0..3usize, seed: u32) {
        let sampling = Sampling::Bootstrap { draw_count: 200, cdf: None };
        let params = make_params(CRITERIA[criterion], usize::MAX);
        let extra = (0..6000 * FEATURE_COUNT).map(|index| index as f32 / 1000.0 - 9.0);
        let extended: Vec<f32> = values.iter().copied().chain(extra).collect();
        let expected = grow(&values, &targets, sampling, params, &[seed]).unwrap();
        prop_assert_eq!(grow(&extended, &targets, sampling, params, &[seed]).unwrap(), expected);
    }

    #[test]
    fn first_trees_are_the_smaller_forest_at_any_thread_count((values, targets) in generate_dataset(), criterion in 0..3usize) {
        let sampling = Sampling::Bootstrap { draw_count: 50, cdf: None };
        let params = make_params(CRITERIA[criterion], 2);
        let seeds: Vec<u32> = (0..230).collect();
        parallel::set_thread_limit(Some(1));
        let smaller = grow(&values, &targets, sampling, params, &seeds[..200]).unwrap();
        let expected = predict(&smaller, &values, 200);
        parallel::set_thread_limit(Some(3));
        let larger = grow(&values, &targets, sampling, params, &seeds).unwrap();
        prop_assert_eq!(predict(&larger, &values, 200), expected);
    }
}

#[test]
fn invalid_input_is_an_error() {
    let (values, params) = ([0.0; 2 * FEATURE_COUNT], make_params(Criterion::Gini, 3));
    let cases: [(&[i32], Sampling); 6] = [
        (&[0, 1], Sampling::Fixed(&[0, 0])),
        (&[0, 1], Sampling::Fixed(&[1])),
        (&[0, 1], Sampling::Fixed(&[u32::MAX, 1])),
        (&[0, -1], Sampling::Fixed(&[1, 1])),
        (&[0, 1, 1], Sampling::Fixed(&[1, 1, 1])),
        (&[0, 1], Sampling::Bootstrap { draw_count: 2, cdf: Some(&[0.1, 0.5]) }),
    ];
    for (targets, sampling) in cases {
        assert!(matches!(grow(&values, targets, sampling, params, &[0]), Err(Error::Invalid(_))));
    }
}
