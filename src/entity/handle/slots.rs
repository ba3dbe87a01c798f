//! The containers of std, as places in which a handle may lie.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet},
    hash::{BuildHasher, Hash},
    rc::Rc,
    sync::{Arc, Mutex, PoisonError, RwLock},
};

use super::Entity;

pub type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The `N`th kind of thing in a container, such as a tuple's field or a map's values. A collection
/// that lends its items mutably needs no impl.
pub trait Slot<const N: usize> {
    type Item: ?Sized;

    fn each(&mut self, map: Map<'_>, visit: impl Fn(&mut Self::Item, Map<'_>));
}

macro_rules! slots {
    ($([$($generics:tt)*] $container:ty, $n:tt: $item:ty = |$it:ident| $items:expr;)*) => {$(
        impl<$($generics)*> Slot<$n> for $container {
            type Item = $item;

            fn each(&mut self, map: Map<'_>, visit: impl Fn(&mut $item, Map<'_>)) {
                let $it = self;
                $items.into_iter().for_each(|item| visit(item, map));
            }
        }
    )*};
}

slots! {
    [T: ?Sized] Box<T>, 0: T = |it| [&mut **it];
    [T, E] Result<T, E>, 0: T = |it| it.as_mut().ok();
    [T, E] Result<T, E>, 1: E = |it| it.as_mut().err();
    [T] Reverse<T>, 0: T = |it| [&mut it.0];
    [T: ?Sized] Cell<T>, 0: T = |it| [it.get_mut()];
    [T: ?Sized] RefCell<T>, 0: T = |it| [it.get_mut()];
    [T: ?Sized] Mutex<T>, 0: T = |it| [it.get_mut().unwrap_or_else(PoisonError::into_inner)];
    [T: ?Sized] RwLock<T>, 0: T = |it| [it.get_mut().unwrap_or_else(PoisonError::into_inner)];
    [T: ToOwned + ?Sized] Cow<'_, T>, 0: T::Owned = |it| [it.to_mut()];
    [K, V] BTreeMap<K, V>, 1: V = |it| it.values_mut();
    [K, V, S] HashMap<K, V, S>, 1: V = |it| it.values_mut();
}

/// Takes the fields so far, and those that each make a longer tuple.
macro_rules! tuples {
    ([$($n:tt $item:ident)*] $($next_n:tt $next:ident $($rest:tt)*)?) => {
        tuples!(@fields ($($item,)*) $($n $item)*);
        tuples!(@longer [$($n $item)*] $($next_n $next $($rest)*)?);
    };
    (@longer $all:tt) => {};
    (@longer [$($all:tt)*] $n:tt $item:ident $($rest:tt)*) => { tuples!([$($all)* $n $item] $($rest)*); };
    (@fields $tuple:tt $($n:tt $item:ident)*) => { $(tuples!(@field $tuple $n $item);)* };
    (@field ($($all:ident,)*) $n:tt $item:ident) => {
        impl<$($all),*> Slot<$n> for ($($all,)*) {
            type Item = $item;

            fn each(&mut self, map: Map<'_>, visit: impl Fn(&mut $item, Map<'_>)) {
                visit(&mut self.$n, map);
            }
        }
    };
}

tuples!([0 A] 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N 14 O 15 P);

/// A key that changes has to move, so these are built anew.
macro_rules! keyed {
    ($([$($generics:tt)*] $container:ty, $key:ident in $entry:tt;)*) => {$(
        impl<$($generics)*> Slot<0> for $container {
            type Item = K;

            fn each(&mut self, map: Map<'_>, visit: impl Fn(&mut K, Map<'_>)) {
                let entries = std::mem::take(self).into_iter().map(|mut entry| {
                    let $entry = &mut entry;
                    visit($key, map);
                    entry
                });
                self.extend(entries);
            }
        }
    )*};
}

keyed! {
    [K: Ord] BinaryHeap<K>, key in key;
    [K: Ord] BTreeSet<K>, key in key;
    [K: Ord, V] BTreeMap<K, V>, key in (key, _);
    [K: Eq + Hash, S: BuildHasher + Default] HashSet<K, S>, key in key;
    [K: Eq + Hash, V, S: BuildHasher + Default] HashMap<K, V, S>, key in (key, _);
}

/// The value stays shared unless one of its handles changes.
macro_rules! shared {
    ($($pointer:ident)*) => {$(
        impl<T: ToOwned + ?Sized> Slot<0> for $pointer<T>
        where
            Self: From<T::Owned>,
        {
            type Item = T::Owned;

            fn each(&mut self, map: Map<'_>, visit: impl Fn(&mut T::Owned, Map<'_>)) {
                let (mut own, mut has_changed) = (T::to_owned(self), false);
                visit(&mut own, &mut |old| {
                    let new = map(old);
                    has_changed |= new != old;
                    new
                });
                if has_changed {
                    *self = own.into();
                }
            }
        }
    )*};
}

shared!(Arc Rc);
