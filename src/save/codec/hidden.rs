//! Pairs the parts of an edited value with those of the old one, to hand on what serde cannot see.

use std::{
    any::Any,
    fmt::{self, Debug, Write},
    hash::BuildHasher,
    marker::PhantomData,
    mem::replace,
};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{digest, edit::convert, same};
use crate::save::portable::{
    Keeping, Portable, Value,
    adapters::{Adapter, Array, Boxed, HashedMap, Leaf, List, Map, Optional, adapted, rank},
};

/// What a derive knows of the things that serde does not see in a type.
#[derive(Clone, Copy)]
pub struct Hidden {
    /// As [`Portable::keep_hidden`].
    pub keep: fn(&mut dyn Any, &mut dyn Any, Keeping),
    /// A hash of a value's `Debug` form, if the type has one.
    pub looks: Option<fn(&dyn Any) -> u64>,
}

/// An adapter that can go through two values side by side.
pub trait Pairing<T> {
    /// Moves into `new` what `old` hides.
    fn keep(new: &mut T, old: &mut T, keeping: Keeping);
}

impl<T: Portable> Pairing<T> for Leaf {
    fn keep(new: &mut T, old: &mut T, keeping: Keeping) {
        // An untagged enum may have come back as another variant with the same form.
        let form = |it: &T| digest(&Value::of(it).ok()?).ok();
        if same(new, old) || form(new).is_some_and(|it| form(old) == Some(it)) {
            keeping.swap(new, old);
        } else if !new.keep_hidden(old, keeping)
            && keeping.is_trial
            && let Ok(remade) = Value::of(old).and_then(|it| convert(&it))
        {
            *old = remade;
        }
    }
}

impl<A: Pairing<T>, T> Pairing<Option<T>> for Optional<A> {
    fn keep(new: &mut Option<T>, old: &mut Option<T>, keeping: Keeping) {
        new.iter_mut().zip(old).for_each(|(new, old)| A::keep(new, old, keeping));
    }
}

impl<A: Pairing<T>, T> Pairing<Box<T>> for Boxed<A> {
    fn keep(new: &mut Box<T>, old: &mut Box<T>, keeping: Keeping) {
        A::keep(new, old, keeping);
    }
}

impl<A: Pairing<T>, T, const N: usize> Pairing<[T; N]> for Array<A> {
    fn keep(new: &mut [T; N], old: &mut [T; N], keeping: Keeping) {
        new.iter_mut().zip(old).for_each(|(new, old)| A::keep(new, old, keeping));
    }
}

impl<A: Pairing<T> + Adapter<T>, T, C> Pairing<C> for List<A>
where
    C: IntoIterator<Item = T> + FromIterator<T>,
{
    fn keep(new: &mut C, old: &mut C, keeping: Keeping) {
        let form = |item: &T| rank(&adapted::<A, _>(item));
        each_pair([new, old], form, true, |new, old| A::keep(new, old, keeping));
    }
}

macro_rules! maps {
    ($($adapter:ident)*) => {$(
        impl<A: Adapter<K>, B: Pairing<V>, K, V, C> Pairing<C> for $adapter<A, B>
        where
            C: IntoIterator<Item = (K, V)> + FromIterator<(K, V)>,
        {
            fn keep(new: &mut C, old: &mut C, keeping: Keeping) {
                let key = |entry: &(K, V)| rank(&adapted::<A, _>(&entry.0));
                each_pair([new, old], key, false, |new, old| B::keep(&mut new.1, &mut old.1, keeping));
            }
        }
    )*};
}

maps!(Map HashedMap);

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($A:ident $T:ident $at:tt))*] ($B:ident $U:ident $last:tt) $($rest:tt)*) => {
        impl<$($A: Pairing<$T>, $T,)* $B: Pairing<$U>, $U> Pairing<($($T,)* $U,)> for ($($A,)* $B,) {
            fn keep(new: &mut ($($T,)* $U,), old: &mut ($($T,)* $U,), keeping: Keeping) {
                $($A::keep(&mut new.$at, &mut old.$at, keeping);)*
                $B::keep(&mut new.$last, &mut old.$last, keeping);
            }
        }
        tuples!([$(($A $T $at))* ($B $U $last)] $($rest)*);
    };
}

tuples!([] (A0 T0 0) (A1 T1 1) (A2 T2 2) (A3 T3 3) (A4 T4 4) (A5 T5 5));

/// Visits each new item with an old one that has its key. In a list where at most one has changed, the
/// items go by their places.
fn each_pair<T, C: IntoIterator<Item = T> + FromIterator<T>>(
    [new, old]: [&mut C; 2],
    key: impl Fn(&T) -> Option<u64>,
    is_list: bool,
    mut visit: impl FnMut(&mut T, &mut T),
) {
    let mut items = [&mut *new, &mut *old].map(|it| Vec::from_iter(replace(it, C::from_iter([]))));
    let keys = items.each_ref().map(|items| items.iter().map(&key).collect());
    let [new_items, old_items] = &mut items;
    for [to, from] in places(keys, is_list) {
        visit(&mut new_items[to], &mut old_items[from]);
    }
    [*new, *old] = items.map(C::from_iter);
}

fn places([new, old]: [Vec<Option<u64>>; 2], is_list: bool) -> Vec<[usize; 2]> {
    let changed = new.iter().zip(&old).filter(|(new, old)| new != old).count();
    if is_list && new.len() == old.len() && changed <= 1 {
        return (0..new.len()).map(|place| [place; 2]).collect();
    }
    let mut by_key = FxHashMap::<_, Vec<usize>>::default();
    for (place, key) in old.into_iter().enumerate().rev() {
        by_key.entry(key).or_default().push(place);
    }
    let pair = |(place, key)| Some([place, by_key.get_mut(&key)?.pop()?]);
    new.into_iter().enumerate().filter_map(pair).collect()
}

/// The new and the old value of a field, with the adapter for its type as that is spelled.
pub struct Versions<'a, A, T>(pub &'a mut T, pub &'a mut T, pub Keeping, pub PhantomData<A>);

impl<A: Pairing<T>, T> Versions<'_, A, T> {
    /// Moves into the new value what the old one hides.
    pub fn keep_hidden(self) {
        A::keep(self.0, self.1, self.2);
    }
}

/// What a derive's call comes to for a field that its adapter cannot go into.
pub trait AsWhole {
    /// The old value stays if it is unchanged.
    fn keep_hidden(self);
}

impl<A, T: Portable> AsWhole for Versions<'_, A, T> {
    fn keep_hidden(self) {
        Leaf::keep(self.0, self.1, self.2);
    }
}

/// The last resort, for a field that is not [`Portable`] either.
pub trait HidesNothing: Sized {
    /// Does nothing.
    fn keep_hidden(self) {}
}

impl<A, T> HidesNothing for &Versions<'_, A, T> {}

/// Lets a derive use a type's `Debug`. Where there is none, the call falls to [`Opaque`].
pub struct Looks<T>(pub PhantomData<T>);

impl<T: Debug + 'static> Looks<T> {
    /// See [`Hidden::looks`].
    pub fn if_debug(&self) -> Option<fn(&dyn Any) -> u64> {
        Some(|value| hash_of_text(value.downcast_ref::<T>().expect("facts are kept by type")))
    }
}

/// See [`Looks`].
pub trait Opaque {
    /// It has none.
    fn if_debug(&self) -> Option<fn(&dyn Any) -> u64> {
        None
    }
}

impl<T> Opaque for Looks<T> {}

/// It is a sum over the pieces, so the order of a hash map does not count.
fn hash_of_text(value: &dyn Debug) -> u64 {
    struct Sum(u64);

    impl Write for Sum {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0 = self.0.wrapping_add(FxBuildHasher.hash_one(piece));
            Ok(())
        }
    }

    let mut sum = Sum(0);
    _ = write!(sum, "{value:?}");
    sum.0
}
