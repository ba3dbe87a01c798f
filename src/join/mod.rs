//! Joins: AND the masks, and take one item from every term at each index.
//!
//! A join visits each entity that matches all its terms, in ascending order of index. It is an ordinary
//! iterator, made from a tuple of up to 16 terms. Tuples nest.
//!
//! | Term | Matches the entities that | Item |
//! |---|---|---|
//! | `&storage` | have the component | `&T` |
//! | `&mut storage` | have the component | `&mut T`, or a guard if changes are tracked |
//! | `!&storage` | lack it | `()` |
//! | `storage.maybe()`, `(&mut storage).maybe()` | have it or not | `Option` of the item |
//! | `&entities` | are alive | `Entity` |
//! | `&added`, `&changed`, `&removed` | changed since the system last ran | `()` |
//! | `touched` | lie in a word that the journal reports | `()` |
//! | `storage.disabled()` | have it switched off | `&T` |
//! | `storage.drain()` | have the component, which is removed | `T` |
//! | `&bitset` | have their index in the set | The index |
//!
//! A join of only `!` and `maybe` terms matches every possible index, and logs a warning. Add
//! `&entities` to it.
//!
//! # Costs
//!
//! There is no query to build or cache. A join ANDs its terms' masks a *word* of 64 indices at a time,
//! and skips empty stretches through the masks' upper layers. [Placement](crate::entity#placement) keeps
//! the matches together, so a `for` loop costs about what it does over a table.
//!
//! `for_each`, `sum` and `fold` can be faster still. Where the matches' rows lie side by side, they run
//! one counted loop, which the compiler can vectorise. That pays when the loop's body is only a little
//! arithmetic.
//!
//! # Reaching other entities
//!
//! While a join borrows a storage mutably, nothing else can use that storage. There are four ways around
//! that.
//!
//! - To write a few known entities at once, call `storage.get_many_mut([a, b])`. It compares the handles
//!   with each other.
//! - To write both sides of every pair, call [`for_each_pair`](JoinIter::for_each_pair).
//! - To read the neighbours' `T` while writing your own, let one system write a second component, and
//!   another apply it. That works with `par_join` too.
//! - To reach any entity's `T` from inside the loop, use `(&mut storage.restrict_mut()).lend_join()`,
//!   whose items have `get_other_mut`. It gives one item at a time, on one thread.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Gold(u32);
//!
//! let mut world = World::new();
//! let [thief, victim] = [world.spawn(Gold(0)), world.spawn(Gold(8))];
//! let mut gold = world.write_storage::<Gold>();
//!
//! let [taker, giver] = gold.get_many_mut([thief, victim]).unwrap();
//! taker.0 += std::mem::take(&mut giver.0);
//!
//! (&mut gold).join().for_each_pair(|a, b| {
//!     let share = (a.0 + b.0) / 2;
//!     (a.0, b.0) = (share, share);
//! });
//! assert!(gold.join().all(|gold| gold.0 == 4));
//! ```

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
