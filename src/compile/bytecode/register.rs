//! Where compiled code keeps a value.

/// Holds an integer, a boolean as 0 or 1, the number of a word, or the bits of a real.
pub(crate) type Register = u32;

#[inline(always)]
pub(crate) fn real(register: i64) -> f64 {
    f64::from_bits(register as u64)
}

/// Negative zero becomes zero, so that equal reals have equal bits.
#[inline(always)]
pub(crate) fn bits(real: f64) -> i64 {
    (real + 0.0).to_bits() as i64
}
