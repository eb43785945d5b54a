//! Values to classes: equal values share a part, and parts are numbered in sorted order.

mod hashed;
mod offsets;
mod sorted;
mod text;

pub use text::{encode_bytes, encode_text};

use crate::error::{Result, check_rows, ensure};
use crate::memory;
use crate::numbers::Numbers;
use crate::partition::{Id, Partition, with_ids};

/// Also tells whether the values are known to be whole, and so neither NaN nor infinite.
pub fn encode_numbers(values: Numbers) -> Result<(Partition, bool)> {
    check_rows(values.len())?;
    match offsets::encode(values)? {
        offsets::Outcome::Encoded(classes) => Ok((classes, true)),
        outcome => {
            let (rows, key) = (values.len(), |row| (values.sort_key(row) ^ i64::MIN) as u64);
            let classes = if sorted::pays(rows, key) {
                sorted::encode(rows, key)?
            } else {
                hashed::encode(rows, key)?
            };
            Ok((classes, matches!(outcome, offsets::Outcome::TooSpread)))
        }
    }
}

/// One class for each distinct pair, ordered by `major` and then by `minor`.
pub fn encode_pairs(major: &Partition, minor: &Partition) -> Result<Partition> {
    ensure(major.rows() == minor.rows(), "columns must have the same length")?;
    let mut keys = memory::zeroed::<u64>(major.rows())?;
    for column in [major, minor] {
        with_ids!(column, ids => for (key, id) in keys.iter_mut().zip(ids) {
            *key = *key * column.parts() as u64 + id.index() as u64;
        });
    }
    Ok(encode_numbers(Numbers::U64(&keys))?.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parallel;
    use crate::partition::tests::{ids_of, partition_of};

    fn ranks<T: Ord + Clone>(values: &[T]) -> Vec<usize> {
        let mut distinct = values.to_vec();
        distinct.sort();
        distinct.dedup();
        values.iter().map(|value| distinct.binary_search(value).unwrap()).collect()
    }

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn integers_get_their_rank(
            values in prop::collection::vec(any::<i64>(), 0..2000),
            shift in 0..64u32,
            base in prop_oneof![Just(0), any::<i64>()],
        ) {
            let values: Vec<i64> =
                values.iter().map(|&value| base.wrapping_add((value as u64 >> shift) as i64)).collect();
            let (classes, whole) = encode_numbers(Numbers::I64(&values)).unwrap();
            prop_assert!(whole);
            prop_assert_eq!(ids_of(&classes), ranks(&values));
        }

        #[test]
        fn every_character_of_text_counts(width in 1..50usize) {
            let text: Vec<u32> = (0..width * width).map(|at| u32::from(at / width == at % width)).collect();
            prop_assert!(ids_of(&encode_text(&text, width).unwrap()).into_iter().eq((0..width).rev()));
        }

        #[test]
        fn text_gets_its_rank(words in prop::collection::vec([0..3u32, 250..260u32], 0..500)) {
            prop_assert_eq!(ids_of(&encode_text(words.as_flattened(), 2).unwrap()), ranks(&words));
        }
    }

    #[test]
    fn threads_agree_on_the_classes() {
        parallel::set_thread_limit(Some(3));
        for scale in [1, 1 << 40] {
            let values: Vec<i64> = (0..900_000).map(|row| row * 7919 % 70_001 * scale).collect();
            assert_eq!(ids_of(&encode_numbers(Numbers::I64(&values)).unwrap().0), ranks(&values));
        }
    }

    #[test]
    fn values_that_seldom_repeat_get_their_rank() {
        let values: Vec<i64> = (0..200_000i64)
            .map(|row| (row % 190_001).wrapping_mul(0x61c8_8646_80b5_83eb))
            .collect();
        assert!(sorted::pays(values.len(), |row| values[row] as u64));
        for threads in [1, 3] {
            parallel::set_thread_limit(Some(threads));
            assert_eq!(ids_of(&encode_numbers(Numbers::I64(&values)).unwrap().0), ranks(&values));
        }
    }

    #[test]
    fn zeros_are_one_class_and_so_are_nans() {
        let values = [f64::NAN, 0.0, -0.0, -0.5, -f64::NAN, f64::NEG_INFINITY];
        let (classes, whole) = encode_numbers(Numbers::F64(&values)).unwrap();
        assert_eq!((ids_of(&classes), whole), (vec![3, 2, 2, 1, 3, 0], false));
    }

    #[test]
    fn pairs_sort_by_their_first_member() {
        let pairs = encode_pairs(&partition_of(&[1, 0, 1, 1]), &partition_of(&[0, 1, 1, 0]));
        assert_eq!(ids_of(&pairs.unwrap()), [1, 0, 2, 1]);
    }
}
