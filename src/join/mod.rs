//! Joins: AND the masks, and take one item from every term at each index.

pub(crate) mod bit_and;
mod bitsets;
mod forward;
pub(crate) mod group;
pub(crate) mod lending;
mod maybe;
#[cfg(feature = "parallel")]
mod parallel;
mod sequential;
mod single;
#[cfg(feature = "parallel")]
mod split;
mod term;
mod tuples;

#[cfg(feature = "parallel")]
pub use self::parallel::{JoinParIter, ParJoin};
#[cfg(feature = "parallel")]
pub(crate) use self::term::Fork;
pub(crate) use self::{
    bit_and::BitAnd,
    lending::{LendJoinType, Lends, RepeatableLendGet},
};
pub(crate) use self::{
    bitsets::Indices,
    term::{Nothing, join_term},
};
pub use self::{
    group::{Group, Groupable},
    lending::{JoinLendIter, LendJoin},
    maybe::MaybeJoin,
    sequential::{Join, JoinIter},
    single::SingleError,
};
pub use hibitset::BitSet;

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
