//! ANDs a tuple of masks.

use hibitset::{BitSetAnd, BitSetLike};
use tuple_utils::Split;

/// A tuple of up to 16 masks.
pub trait BitAnd {
    /// The indices that all of them hold.
    type Value: BitSetLike;

    /// Combines the masks, in a balanced tree that is evaluated a word at a time.
    fn and(self) -> Self::Value;
}

impl<A: BitSetLike> BitAnd for (A,) {
    type Value = A;

    #[inline(always)]
    fn and(self) -> A {
        self.0
    }
}

macro_rules! and_halves {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: BitSetLike, $($rest: BitSetLike),+> BitAnd for ($first, $($rest),+) {
            type Value = BitSetAnd<<<Self as Split>::Left as BitAnd>::Value, <<Self as Split>::Right as BitAnd>::Value>;

            #[inline(always)]
            fn and(self) -> Self::Value {
                let (left, right) = self.split();
                BitSetAnd(left.and(), right.and())
            }
        }
        and_halves!($($rest)+);
    };
}

and_halves!(A B C D E F G H I J K L M N O P);
