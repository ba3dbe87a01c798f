//! Joins: AND the masks, and take one item from every term at each index.

mod bit_and;
mod bitsets;
mod forward;
mod lending;
mod maybe;
#[cfg(feature = "parallel")]
mod parallel;
mod sequential;
#[cfg(feature = "parallel")]
mod split;
mod term;
mod tuples;

#[cfg(feature = "parallel")]
pub use self::parallel::{JoinParIter, ParJoin};
#[cfg(feature = "parallel")]
pub(crate) use self::term::Fork;
pub(crate) use self::term::{Nothing, join_term};
pub use self::{
    bit_and::BitAnd,
    lending::{JoinLendIter, LendJoin, LendJoinType, Lends, RepeatableLendGet},
    maybe::MaybeJoin,
    sequential::{Join, JoinIter},
};

#[inline]
fn warn_if_unconstrained<J>(is_unconstrained: bool) {
    if is_unconstrained {
        log::warn!(
            "the join `{}` has only negated or `maybe` terms, so it visits every possible index. \
             Add `&entities` or a storage to it",
            turnstile_dispatcher::internal::short_name(std::any::type_name::<J>())
        );
    }
}
