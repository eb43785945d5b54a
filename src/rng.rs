//! Random 32-bit words, in the order that NumPy's `RandomState` gives them.

use crate::error::{Result, ensure};
use crate::simd::vectorized;

/// A stream of random words that is read a block at a time.
pub trait Rng: Send {
    /// The next words, at least one. The caller will use `certain` or more, so a source that
    /// cannot take words back may draw that many.
    fn peek(&mut self, certain: usize) -> &[u32];
    fn consume(&mut self, count: usize);
}

pub const STATE_WORDS: usize = 624;
const LAG: usize = 397;

/// The Mersenne Twister of Matsumoto and Nishimura (1998).
#[derive(Clone)]
pub struct Mt19937 {
    key: [u32; STATE_WORDS],
    tempered: [u32; STATE_WORDS],
    position: usize,
}

impl Mt19937 {
    /// The state of `RandomState(seed)`.
    pub fn seeded(seed: u32) -> Self {
        let mut key = [0; STATE_WORDS];
        let mut word = seed;
        for (slot, index) in key.iter_mut().zip(1..) {
            *slot = word;
            word = (word ^ (word >> 30)).wrapping_mul(1_812_433_253).wrapping_add(index);
        }
        Self { key, tempered: [0; STATE_WORDS], position: STATE_WORDS }
    }

    pub fn resume(key: [u32; STATE_WORDS], position: usize) -> Result<Self> {
        ensure(position <= STATE_WORDS, "random_state holds an invalid MT19937 position")?;
        Ok(Self { key, tempered: key.map(temper), position })
    }

    pub fn state(&self) -> (&[u32; STATE_WORDS], usize) {
        (&self.key, self.position)
    }

    /// As `RandomState.randint(maximum + 1)`, which however draws no word if `maximum` is 0.
    #[inline]
    pub fn draw_at_most(&mut self, maximum: u32) -> u32 {
        let mask = u32::MAX.unbounded_shr(maximum.leading_zeros());
        loop {
            let value = self.draw_word() & mask;
            if value <= maximum {
                return value;
            }
        }
    }

    /// As `RandomState.random_sample()`.
    #[inline]
    pub fn draw_uniform(&mut self) -> f64 {
        let (high, low) = (self.draw_word() >> 5, self.draw_word() >> 6);
        (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    fn draw_word(&mut self) -> u32 {
        let word = self.peek(1)[0];
        self.consume(1);
        word
    }

    #[inline(always)]
    fn refill(&mut self) {
        // Three loops without wrap-around, so that each one vectorizes.
        const WRAP: usize = STATE_WORDS - LAG;
        const LAST: usize = STATE_WORDS - 1;
        let key = &mut self.key;
        for i in 0..WRAP {
            key[i] = twist(key[i], key[i + 1], key[i + LAG]);
        }
        for i in WRAP..LAST {
            key[i] = twist(key[i], key[i + 1], key[i - WRAP]);
        }
        key[LAST] = twist(key[LAST], key[0], key[LAG - 1]);
        for (out, &word) in self.tempered.iter_mut().zip(&*key) {
            *out = temper(word);
        }
        self.position = 0;
    }
}

#[inline(always)]
fn twist(word: u32, next: u32, far: u32) -> u32 {
    let joined = (word & 0x8000_0000) | (next & 0x7fff_ffff);
    far ^ (joined >> 1) ^ ((next & 1).wrapping_neg() & 0x9908_b0df)
}

#[inline(always)]
fn temper(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c_5680;
    word ^= (word << 15) & 0xefc6_0000;
    word ^ (word >> 18)
}

impl Rng for Mt19937 {
    fn peek(&mut self, _certain: usize) -> &[u32] {
        if self.position == STATE_WORDS {
            vectorized!(self.refill());
        }
        &self.tempered[self.position..]
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

/// Any generator that yields one word at a time and must not be advanced too far.
pub struct OnDemand<F> {
    next_word: F,
    words: [u32; 256],
    unread: std::ops::Range<usize>,
}

impl<F> OnDemand<F> {
    pub fn new(next_word: F) -> Self {
        Self { next_word, words: [0; 256], unread: 0..0 }
    }
}

impl<F: FnMut() -> u32 + Send> Rng for OnDemand<F> {
    fn peek(&mut self, certain: usize) -> &[u32] {
        if self.unread.is_empty() {
            self.unread = 0..certain.clamp(1, self.words.len());
            self.words[self.unread.clone()].fill_with(&mut self.next_word);
        }
        &self.words[self.unread.clone()]
    }

    fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn next_word(rng: &mut dyn Rng) -> u32 {
        let word = rng.peek(1)[0];
        rng.consume(1);
        word
    }

    #[test]
    fn gives_the_word_that_the_cpp_standard_specifies() {
        let mut rng = Mt19937::seeded(5489);
        assert_eq!((0..10_000).map(|_| next_word(&mut rng)).last(), Some(4_123_659_995));
    }

    #[test]
    fn resumes_where_it_stopped() {
        let mut rng = Mt19937::seeded(1);
        next_word(&mut rng);
        let (key, position) = rng.state();
        let mut resumed = Mt19937::resume(*key, position).unwrap();
        assert!((0..1000).all(|_| next_word(&mut rng) == next_word(&mut resumed)));
        assert!(Mt19937::resume([1; STATE_WORDS], STATE_WORDS + 1).is_err());
    }
}
