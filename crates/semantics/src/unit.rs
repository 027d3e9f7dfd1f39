//! The kinds of vector unit, with the few moves for which the compiler does not find their
//! instructions.

use crate::Simd;

/// A word in each of eight adjacent lanes.
pub(crate) type Eight = [u32; 8];

/// For each byte of a lane mask, all bits in each of its lanes. From a table, the compiler cannot
/// turn a blend into a masked store, which is slow on some processors.
#[repr(align(32))]
struct Spreads([Eight; 256]);

static SPREADS: Spreads = {
    let (mut all, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        all[at / 8][at % 8] = if (at / 8) >> (at % 8) & 1 != 0 { u32::MAX } else { 0 };
        at += 1;
    }
    Spreads(all)
};

/// All bits in each lane that this group of eight has in `mask`, and none in the others.
#[inline(always)]
pub(crate) fn spread_eight(mask: u32, group: usize) -> &'static Eight {
    &SPREADS.0[usize::from((mask >> (8 * group)) as u8)]
}

#[inline(always)]
fn any_nan(words: &[Eight; 4]) -> bool {
    words.as_flattened().iter().fold(false, |found, &word| found | f32::from_bits(word).is_nan())
}

/// A kind of vector unit. Only code that was compiled for it may name it.
#[allow(unsafe_code, reason = "a bounds check keeps a loop from becoming a gather")]
pub(crate) trait Unit {
    const SIMD: Simd;

    /// Whether all the words are the same.
    #[inline(always)]
    fn are_equal(words: &Eight) -> bool {
        *words == [words[0]; 8]
    }

    /// Whether any of the words is a NaN.
    #[inline(always)]
    fn has_nan(words: &[Eight; 4]) -> bool {
        any_nan(words)
    }

    /// The word at each distance from `start`.
    ///
    /// # Safety
    ///
    /// Each distance must be below 2^31, and four bytes must be readable there.
    #[inline(always)]
    unsafe fn gather(start: *const u8, distances: &Eight) -> Eight {
        distances.map(|it| {
            u32::from_le_bytes(unsafe { start.add(it as usize).cast::<[u8; 4]>().read() })
        })
    }

    /// The word at each distance from `start`, and the word after it.
    ///
    /// # Safety
    ///
    /// As for [`gather`](Self::gather), with eight bytes.
    #[inline(always)]
    unsafe fn gather_pairs(start: *const u8, distances: &Eight) -> [Eight; 2] {
        unsafe { [Self::gather(start, distances), Self::gather(start.add(4), distances)] }
    }
}

pub(crate) struct Portable;

impl Unit for Portable {
    const SIMD: Simd = Simd::Portable;
}

#[cfg(all(feature = "std", target_arch = "x86_64"))]
#[allow(unsafe_code, reason = "the host's vector instructions are chosen at run time")]
pub(crate) mod x86 {
    // SAFETY, for each block: a gather's caller vouches for its addresses; only `versions!` names this
    // unit, in functions that have AVX2; and a vector and an array of its size can both hold any bits.

    use core::arch::x86_64::*;
    use core::mem::transmute;

    use super::{Eight, Simd, Unit, any_nan};

    pub(crate) struct Avx<const IS_512: bool>;

    #[inline(always)]
    fn vector(words: Eight) -> __m256 {
        unsafe { transmute(words) }
    }

    #[inline(always)]
    fn words(vector: __m256) -> Eight {
        unsafe { transmute(vector) }
    }

    impl<const IS_512: bool> Unit for Avx<IS_512> {
        const SIMD: Simd = if IS_512 { Simd::Avx512 } else { Simd::Avx2 };

        #[inline(always)]
        fn are_equal(words: &Eight) -> bool {
            unsafe {
                let all = _mm256_castps_si256(vector(*words));
                let first = _mm256_permutevar8x32_epi32(all, _mm256_setzero_si256());
                _mm256_movemask_epi8(_mm256_cmpeq_epi32(all, first)) == -1
            }
        }

        /// One comparison tests two vectors.
        #[inline(always)]
        fn has_nan(words: &[Eight; 4]) -> bool {
            if IS_512 {
                return any_nan(words);
            }
            unsafe {
                let one = _mm256_cmp_ps::<_CMP_UNORD_Q>(vector(words[0]), vector(words[1]));
                let other = _mm256_cmp_ps::<_CMP_UNORD_Q>(vector(words[2]), vector(words[3]));
                _mm256_movemask_ps(_mm256_or_ps(one, other)) != 0
            }
        }

        /// Eight loads take less time than two gathers. A volatile read keeps the compiler from picking
        /// the distances out of a vector, which takes longer than loading each.
        #[inline(always)]
        unsafe fn gather_pairs(start: *const u8, distances: &Eight) -> [Eight; 2] {
            unsafe {
                let pair = |lane: usize| {
                    let distance = core::ptr::read_volatile(&distances[lane]);
                    start.add(distance as usize).cast::<f64>().read_unaligned()
                };
                let one = _mm256_castpd_ps(_mm256_setr_pd(pair(0), pair(1), pair(4), pair(5)));
                let other = _mm256_castpd_ps(_mm256_setr_pd(pair(2), pair(3), pair(6), pair(7)));
                [
                    words(_mm256_shuffle_ps::<0x88>(one, other)),
                    words(_mm256_shuffle_ps::<0xdd>(one, other)),
                ]
            }
        }

        #[inline(always)]
        unsafe fn gather(start: *const u8, distances: &Eight) -> Eight {
            unsafe {
                words(_mm256_i32gather_ps::<1>(
                    start.cast(),
                    _mm256_castps_si256(vector(*distances)),
                ))
            }
        }
    }
}
