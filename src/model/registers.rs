//! Reading and writing the machine's registers.

use crate::compile::op::Operands;
use crate::compile::register::{Register, real};
use crate::compile::{Fault, FaultCause};

/// With no more registers than this, a byte can name one, and then no access needs a check.
pub(super) const FEW_REGISTERS: usize = 256;

pub(super) struct Registers<'r, const FEW: bool>(pub &'r mut [i64]);

impl<const FEW: bool> Registers<'_, FEW> {
    #[inline(always)]
    fn place(register: Register) -> usize {
        if FEW { usize::from(register as u8) } else { register as usize }
    }

    #[inline(always)]
    pub fn get(&self, register: Register) -> i64 {
        self.0[Self::place(register)]
    }

    #[inline(always)]
    pub fn real(&self, register: Register) -> f64 {
        real(self.get(register))
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, value: i64) {
        self.0[Self::place(register)] = value;
    }

    #[inline(always)]
    pub fn put(&mut self, register: Register, location: u32, result: Result<i64, FaultCause>) -> Result<(), Fault> {
        let value = result.map_err(|cause| {
            std::hint::cold_path();
            Fault { location, cause }
        })?;
        self.set(register, value);
        Ok(())
    }

    /// Arithmetic on finite reals can go wrong only by overflow, or by a division by zero that its caller tells apart.
    #[inline(always)]
    #[expect(clippy::eq_op, reason = "it is the shortest test that a real is not finite")]
    pub fn put_real(&mut self, operands: &Operands, value: f64) -> Result<(), Fault> {
        if (value - value).is_nan() {
            std::hint::cold_path();
            return Err(Fault { location: operands.location, cause: FaultCause::Overflow });
        }
        self.set(operands.to, value.to_bits() as i64);
        Ok(())
    }
}
