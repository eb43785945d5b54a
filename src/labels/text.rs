//! Fixed-width strings, padded with zeros as NumPy pads them.

use std::hash::{Hash, Hasher};

use super::hashed;
use crate::error::{Result, check_rows, ensure};
use crate::partition::Partition;

fn count_rows<C>(text: &[C], width: usize) -> Result<usize> {
    ensure(width > 0 && text.len().is_multiple_of(width), "text must have a fixed width")?;
    check_rows(text.len() / width)?;
    Ok(text.len() / width)
}

pub fn encode_bytes<C: Hash + Ord + Sync>(text: &[C], width: usize) -> Result<Partition> {
    hashed::encode(count_rows(text, width)?, |row| &text[row * width..][..width])
}

pub fn encode_text(text: &[u32], width: usize) -> Result<Partition> {
    match width {
        1 => encode_by_ends::<1>(text, width),
        2..=4 => encode_by_ends::<2>(text, width),
        5..=8 => encode_by_ends::<4>(text, width),
        9..=16 => encode_by_ends::<8>(text, width),
        17..=32 => encode_by_ends::<16>(text, width),
        _ => encode_bytes(text, width),
    }
}

/// The first and the last `N` characters of a string of `N` to `2 * N`. They compare and sort as
/// the string does, and their fixed size makes that several times as fast.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ends<const N: usize>([[u32; N]; 2]);

impl<const N: usize> Hash for Ends<N> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (quads, rest) = self.0.as_flattened().as_chunks::<4>();
        quads.iter().for_each(|&quad| hasher.write_u128(bytemuck::cast(quad)));
        rest.iter().for_each(|&character| hasher.write_u32(character));
    }
}

fn encode_by_ends<const N: usize>(text: &[u32], width: usize) -> Result<Partition> {
    let run = move |start: usize| text[start..].first_chunk().copied().unwrap_or([0; N]);
    hashed::encode(count_rows(text, width)?, move |row| {
        Ends([run(row * width), run((row + 1) * width - N)])
    })
}
