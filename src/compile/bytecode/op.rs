//! The instructions that a task compiles to.

use rustc_hash::FxHashMap;

use super::compute::{Binary, Unary};
use super::register::Register;

/// Jumps are relative, so pieces of code can be joined without patching.
pub(crate) type Code = Vec<Op>;

/// `location` is a position in `ConstantPool::locations`, which says where to report a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Op {
    Move {
        to: Register,
        from: Register,
    },
    Unary {
        function: Unary,
        to: Register,
        from: Register,
        location: u32,
    },
    Binary {
        function: Binary,
        to: Register,
        left: Register,
        right: Register,
        location: u32,
    },
    /// Reads the register that lies `offset`'s value past `base`, in an array of `length`.
    Load {
        to: Register,
        base: Register,
        length: u32,
        offset: Register,
    },
    Store {
        base: Register,
        length: u32,
        offset: Register,
        from: Register,
    },
    /// The position of a value in a lookup, or a fault.
    Position {
        to: Register,
        from: Register,
        lookup: u32,
        location: u32,
    },
    /// The position of a value in a lookup, or `absent`.
    Find {
        to: Register,
        from: Register,
        lookup: u32,
        absent: u32,
    },

    Skip(u32),
    SkipIf {
        test: Register,
        is: bool,
        count: u32,
    },
    /// Enters a table of skips.
    SkipBy(Register),
    /// Counts on and goes back, until the counter has reached `last`.
    Repeat {
        counter: Register,
        last: Register,
        back: u32,
        location: u32,
    },
    /// Leaves the loops with this label. It becomes a skip once their length is known.
    Leave(u32),

    Coin {
        to: Register,
        probability: Register,
        location: u32,
    },
    Uniform {
        to: Register,
        least: Register,
        most: Register,
        location: u32,
    },
    /// Picks among `count` probabilities in a row, and with `rest` one more that takes what is left.
    Weighted {
        to: Register,
        first: Register,
        count: u32,
        rest: bool,
        location: u32,
    },
    /// Picks among `count` weights in a row, in proportion.
    Categorical {
        to: Register,
        first: Register,
        count: u32,
        location: u32,
    },
    Binomial {
        to: Register,
        trials: Register,
        chance: Register,
        location: u32,
    },
    Poisson {
        to: Register,
        mean: Register,
        most: Register,
        location: u32,
    },
    Beta {
        to: Register,
        shapes: [Register; 2],
        location: u32,
    },
    UniformReal {
        to: Register,
        least: Register,
        most: Register,
        location: u32,
    },
    Normal {
        to: Register,
        mean: Register,
        deviation: Register,
        location: u32,
    },

    /// `mark` is a position in `Outline::marks`, so that lint can tell what never happens.
    Reward {
        amount: Register,
        mark: u32,
        location: u32,
    },
    End {
        test: Register,
        mark: u32,
    },
    /// Sets a flag, and faults if it was set: a step follows one arrow at most.
    Once {
        flag: Register,
        location: u32,
    },
    Fail(u32),

    // The rest are made by `peephole`. They do what others do, but sooner.
    Sum(Operands),
    Difference(Operands),
    Product(Operands),
    Quotient(Operands),
    RealLess(Operands),
    /// Rounds twice, as the two instructions that it replaces do.
    AddProduct {
        base: Register,
        product: Operands,
    },
    SubtractProduct {
        base: Register,
        product: Operands,
    },
    SkipIfEqual {
        left: Register,
        right: Register,
        is: bool,
        count: u32,
    },
    SkipIfLess {
        left: Register,
        right: Register,
        is: bool,
        count: u32,
    },
}

/// Of arithmetic on reals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operands {
    pub to: Register,
    pub left: Register,
    pub right: Register,
    pub location: u32,
}

impl Op {
    pub fn draws(&self) -> bool {
        self.draws_real()
            || matches!(
                self,
                Self::Coin { .. }
                    | Self::Uniform { .. }
                    | Self::Weighted { .. }
                    | Self::Categorical { .. }
                    | Self::Binomial { .. }
                    | Self::Poisson { .. }
            )
    }

    pub fn draws_real(&self) -> bool {
        matches!(self, Self::UniformReal { .. } | Self::Normal { .. } | Self::Beta { .. })
    }
}

/// Numbers the members of a set of register values.
#[derive(Clone, PartialEq)]
pub(crate) enum Lookup {
    Between(i64, i64),
    Among(FxHashMap<i64, i64>),
}

impl Lookup {
    #[inline]
    pub fn position(&self, value: i64) -> Option<i64> {
        match self {
            Self::Between(least, most) => (*least..=*most).contains(&value).then(|| value.wrapping_sub(*least)),
            Self::Among(positions) => positions.get(&value).copied(),
        }
    }
}
