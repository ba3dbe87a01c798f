//! Takes serde through containers of portable values, in the forms that serde itself gives them.
//!
//! `Vec<Entity>` cannot be [`Portable`], as that would overlap with the impl for serde's types. So the
//! derive reads a field's type and names an adapter for it, such as `List<Optional<Leaf>>`.

use std::{fmt, iter, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, Expected, MapAccess, SeqAccess, Visitor},
    ser::SerializeTuple,
};

use super::{Portable, StableHasher};

/// A way to write and read a `T`.
pub trait Adapter<T> {
    /// As `Serialize::serialize`.
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>;

    /// As `Deserialize::deserialize`.
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>;
}

/// An adapter's functions, for `#[serde(with)]`.
pub struct With<A>(A);

impl<A> With<A> {
    /// Writes a field.
    #[inline]
    pub fn serialize<T, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>
    where
        A: Adapter<T>,
    {
        A::write(value, serializer)
    }

    /// Reads a field.
    #[inline]
    pub fn deserialize<'de, T, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>
    where
        A: Adapter<T>,
    {
        A::read(deserializer)
    }
}

/// A value with its adapter: borrowed to be written, or owned once read.
pub(crate) struct Adapted<A, T>(T, PhantomData<A>);

pub(crate) fn adapted<A, T>(value: T) -> Adapted<A, T> {
    Adapted(value, PhantomData)
}

impl<A: Adapter<T>, T> Serialize for Adapted<A, &T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        A::write(self.0, serializer)
    }
}

impl<'de, A: Adapter<T>, T> Deserialize<'de> for Adapted<A, T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        A::read(deserializer).map(adapted)
    }
}

/// The visitor with which `A` reads a `T`.
struct Reader<A, T>(PhantomData<(A, T)>);

/// For a type that is [`Portable`] itself.
pub struct Leaf;

impl<T: Portable> Adapter<T> for Leaf {
    #[inline]
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize_portable(serializer)
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::deserialize_portable(deserializer)
    }
}

/// For an `Option`.
pub struct Optional<A>(A);

impl<A: Adapter<T>, T> Adapter<Option<T>> for Optional<A> {
    #[inline]
    fn write<S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(adapted::<A, _>).serialize(serializer)
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        Ok(Option::<Adapted<A, T>>::deserialize(deserializer)?.map(|item| item.0))
    }
}

/// For a `Box`.
pub struct Boxed<A>(A);

impl<A: Adapter<T>, T> Adapter<Box<T>> for Boxed<A> {
    fn write<S: Serializer>(value: &Box<T>, serializer: S) -> Result<S::Ok, S::Error> {
        A::write(value, serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<T>, D::Error> {
        A::read(deserializer).map(Box::new)
    }
}

/// For an array of any length.
pub struct Array<A>(A);

impl<A: Adapter<T>, T, const N: usize> Adapter<[T; N]> for Array<A> {
    #[inline]
    fn write<S: Serializer>(value: &[T; N], serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(N)?;
        value.iter().try_for_each(|item| tuple.serialize_element(&adapted::<A, _>(item)))?;
        tuple.end()
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[T; N], D::Error> {
        deserializer.deserialize_tuple(N, Reader::<Self, [T; N]>(PhantomData))
    }
}

impl<'de, A: Adapter<T>, T, const N: usize> Visitor<'de> for Reader<Array<A>, [T; N]> {
    type Value = [T; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of length {N}")
    }

    #[inline]
    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<[T; N], S::Error> {
        let mut array = [const { None }; N];
        for (count, place) in array.iter_mut().enumerate() {
            let item = items.next_element::<Adapted<A, T>>()?;
            *place =
                Some(item.ok_or_else(|| Error::invalid_length(count, &self as &dyn Expected))?.0);
        }
        Ok(array.map(|item| item.expect("the loop fills each place")))
    }
}

/// For a list or a set that has an order of its own.
pub struct List<A>(A);

impl<A: Adapter<T>, T, C> Adapter<C> for List<A>
where
    C: IntoIterator<Item = T> + FromIterator<T>,
    for<'a> &'a C: IntoIterator<Item = &'a T>,
{
    fn write<S: Serializer>(value: &C, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(value.into_iter().map(adapted::<A, _>))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<C, D::Error> {
        deserializer.deserialize_seq(Reader::<Self, C>(PhantomData))
    }
}

impl<'de, A: Adapter<T>, T, C> Visitor<'de> for Reader<List<A>, C>
where
    C: IntoIterator<Item = T> + FromIterator<T>,
{
    type Value = C;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<C, S::Error> {
        let items = iter::from_fn(|| items.next_element::<Adapted<A, T>>().transpose());
        items.map(|item| Ok(item?.0)).collect()
    }
}

/// For a hash set, which it writes in a repeatable order.
pub struct HashedSet<A>(A);

impl<A: Adapter<T>, T, C> Adapter<C> for HashedSet<A>
where
    C: IntoIterator<Item = T> + FromIterator<T>,
    for<'a> &'a C: IntoIterator<Item = &'a T>,
{
    fn write<S: Serializer>(value: &C, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items: Vec<_> = value.into_iter().map(adapted::<A, _>).collect();
        items.sort_by_cached_key(rank);
        serializer.collect_seq(items)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<C, D::Error> {
        deserializer.deserialize_seq(Reader::<List<A>, C>(PhantomData))
    }
}

/// For a map that has an order of its own.
pub struct Map<A, B>(A, B);

impl<A: Adapter<K>, B: Adapter<V>, K, V, C> Adapter<C> for Map<A, B>
where
    C: IntoIterator<Item = (K, V)> + FromIterator<(K, V)>,
    for<'a> &'a C: IntoIterator<Item = (&'a K, &'a V)>,
{
    fn write<S: Serializer>(value: &C, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(value.into_iter().map(adapted_entry::<A, B, _, _>))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<C, D::Error> {
        deserializer.deserialize_map(Reader::<Self, C>(PhantomData))
    }
}

impl<'de, A: Adapter<K>, B: Adapter<V>, K, V, C> Visitor<'de> for Reader<Map<A, B>, C>
where
    C: IntoIterator<Item = (K, V)> + FromIterator<(K, V)>,
{
    type Value = C;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<C, M::Error> {
        iter::from_fn(|| entries.next_entry::<Adapted<A, K>, Adapted<B, V>>().transpose())
            .map(|entry| entry.map(|(key, item)| (key.0, item.0)))
            .collect()
    }
}

/// For a hash map, which it writes in a repeatable order.
pub struct HashedMap<A, B>(A, B);

impl<A: Adapter<K>, B: Adapter<V>, K, V, C> Adapter<C> for HashedMap<A, B>
where
    C: IntoIterator<Item = (K, V)> + FromIterator<(K, V)>,
    for<'a> &'a C: IntoIterator<Item = (&'a K, &'a V)>,
{
    fn write<S: Serializer>(value: &C, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<_> = value.into_iter().map(adapted_entry::<A, B, _, _>).collect();
        entries.sort_by_cached_key(|(key, _)| rank(key));
        serializer.collect_map(entries)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<C, D::Error> {
        deserializer.deserialize_map(Reader::<Map<A, B>, C>(PhantomData))
    }
}

fn adapted_entry<A, B, K, V>((key, item): (K, V)) -> (Adapted<A, K>, Adapted<B, V>) {
    (adapted(key), adapted(item))
}

/// Orders keys that need not be `Ord`. One that cannot be written fails again when its turn comes.
pub(crate) fn rank(key: &impl Serialize) -> Option<u64> {
    let mut hasher = StableHasher::new(0);
    hasher.write_plain(key).ok().map(|()| hasher.finish())
}

/// A tuple of adapters is the adapter of a tuple.
macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($A:ident $T:ident $at:tt))*] $next:tt $($rest:tt)*) => {
        tuples!(impl $(($A $T $at))* $next);
        tuples!([$(($A $T $at))* $next] $($rest)*);
    };
    (impl $(($A:ident $T:ident $at:tt))*) => {
        impl<$($A: Adapter<$T>, $T),*> Adapter<($($T,)*)> for ($($A,)*) {
            #[inline]
            fn write<S: Serializer>(value: &($($T,)*), serializer: S) -> Result<S::Ok, S::Error> {
                ($(adapted::<$A, _>(&value.$at),)*).serialize(serializer)
            }

            #[inline]
            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<($($T,)*), D::Error> {
                let items = <($(Adapted<$A, $T>,)*)>::deserialize(deserializer)?;
                Ok(($((items.$at).0,)*))
            }
        }
    };
}

tuples!(
    [] (A0 T0 0) (A1 T1 1) (A2 T2 2) (A3 T3 3) (A4 T4 4) (A5 T5 5) (A6 T6 6) (A7 T7 7) (A8 T8 8)
    (A9 T9 9) (A10 T10 10) (A11 T11 11) (A12 T12 12) (A13 T13 13) (A14 T14 14) (A15 T15 15)
);
