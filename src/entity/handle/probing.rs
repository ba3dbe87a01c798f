//! How the derives find the handles in a field: by its type, whatever that is called.
//!
//! A derive asks of the type whether it is [`MapEntities`], what lies in each of its slots, and so on
//! downwards. Each question is a call of an inherent method with a bound. Where that does not hold,
//! the call falls to a trait's method of the same name. The answers add up to a [`Mapper`], which is
//! only a type, so a field without handles costs nothing at run time.

use std::{any::Any, marker::PhantomData};

pub use super::sensing::{Lacking, Off, Switch};
use super::{
    MapEntities, MapHandles,
    slots::{Map, Slot},
};

/// A way to the handles in a `T`.
pub trait Mapper<T: ?Sized> {
    /// Whether it leads to any.
    const HOLDS: bool;

    /// Whether some lie where it cannot go.
    const MISSES: bool = false;

    /// Rewrites them.
    fn map(value: &mut T, map: Map<'_>);
}

/// Finds none.
impl<T: ?Sized> Mapper<T> for () {
    const HOLDS: bool = false;

    fn map(_: &mut T, _: Map<'_>) {}
}

/// Goes both ways.
impl<T: ?Sized, A: Mapper<T>, B: Mapper<T>> Mapper<T> for (A, B) {
    const HOLDS: bool = A::HOLDS || B::HOLDS;
    const MISSES: bool = A::MISSES || B::MISSES;

    fn map(value: &mut T, map: Map<'_>) {
        if A::HOLDS {
            A::map(value, map);
        }
        if B::HOLDS {
            B::map(value, map);
        }
    }
}

/// Asks the type itself.
pub struct Own;

impl<T: MapEntities + ?Sized> Mapper<T> for Own {
    const HOLDS: bool = true;

    fn map(value: &mut T, map: Map<'_>) {
        value.map_entities(map);
    }
}

/// Goes into a slot.
pub struct InSlot<const N: usize, M>(M);

impl<const N: usize, T: Slot<N> + ?Sized, M: Mapper<T::Item>> Mapper<T> for InSlot<N, M> {
    const HOLDS: bool = M::HOLDS;
    const MISSES: bool = M::MISSES;

    fn map(value: &mut T, map: Map<'_>) {
        value.each(map, M::map);
    }
}

/// Goes into each item of a collection.
pub struct InItems<I, M>(PhantomData<I>, M);

impl<T: ?Sized, I, M: Mapper<I>> Mapper<T> for InItems<I, M>
where
    for<'a> &'a mut T: IntoIterator<Item = &'a mut I>,
{
    const HOLDS: bool = M::HOLDS;
    const MISSES: bool = M::MISSES;

    fn map(value: &mut T, map: Map<'_>) {
        value.into_iter().for_each(|item| M::map(item, map));
    }
}

/// The mapper of a type that is known to have handles, or to have none.
pub struct Sensed<const HAS_HANDLES: bool, M>(pub M);

impl<const HAS_HANDLES: bool, T: ?Sized, M: Mapper<T>> Mapper<T> for Sensed<HAS_HANDLES, M> {
    const HOLDS: bool = M::HOLDS;
    const MISSES: bool = HAS_HANDLES && (M::MISSES || !M::HOLDS);

    fn map(value: &mut T, map: Map<'_>) {
        M::map(value, map);
    }
}

/// Maps nothing, and misses what the mapper of a type argument does, whichever slot that lies in.
pub struct Argument<A: ?Sized, M>(pub Of<A>, pub M);

impl<T: ?Sized, A: ?Sized, M: Mapper<A>> Mapper<T> for Argument<A, M> {
    const HOLDS: bool = false;
    const MISSES: bool = M::MISSES;

    fn map(_: &mut T, _: Map<'_>) {}
}

/// Stands for the type `T`.
pub struct Of<T: ?Sized>(pub PhantomData<T>);

impl<T: ?Sized> Of<T> {
    /// Stands for one of its slots, which it may not have.
    pub fn slot<const N: usize>(&self) -> SlotOf<N, T> {
        SlotOf(PhantomData)
    }

    /// Whether the mapper finds any handles.
    pub fn holds<M: Mapper<T>>(&self, _: &M) -> bool {
        M::HOLDS
    }

    /// Whether it passes over any.
    pub fn misses<M: Mapper<T>>(&self, _: &M) -> bool {
        M::MISSES
    }

    /// Stops the build if it does.
    pub fn miss_none<M: Mapper<T>>(&self, mapper: M) -> M {
        const {
            assert!(
                !M::MISSES,
                "a field of this type has an `Entity` that cannot be reached. Add \
                 `#[derive(MapEntities)]` to the type that holds it. If that is another crate's, \
                 wrap it in a type of your own, and implement `MapEntities` for that"
            );
        }
        mapper
    }

    /// Rewrites those that it finds.
    pub fn map<M: Mapper<T>>(&self, _: M, value: &mut T, map: Map<'_>) {
        if M::HOLDS {
            M::map(value, map);
        }
    }

    /// Stops the build if a type that is spelled with `Entity` would be passed over.
    pub fn insist<M: Mapper<T>>(&self, mapper: M) -> M {
        const {
            assert!(
                M::HOLDS,
                "the handles in a field of this type cannot be reached. Wrap it in a type of your \
                 own, and implement `MapEntities` for that"
            );
        }
        mapper
    }
}

impl<T: MapEntities + ?Sized> Of<T> {
    /// Its own impl takes the place of what lies in its slots.
    pub fn own_or<M>(&self, _: M) -> Own {
        Own
    }
}

/// See [`Of::own_or`].
pub trait Foreign {
    /// It has no impl.
    fn own_or<M>(&self, slots: M) -> M {
        slots
    }
}

impl<T: ?Sized> Foreign for Of<T> {}

/// See [`Of::slot`].
pub struct SlotOf<const N: usize, T: ?Sized>(PhantomData<T>);

impl<const N: usize, T: Slot<N> + ?Sized> SlotOf<N, T> {
    /// What lies there.
    pub fn item(self) -> Of<T::Item> {
        Of(PhantomData)
    }

    /// Makes a mapper of the item into one of the container.
    pub fn lift<M>(self, mapper: M) -> InSlot<N, M> {
        InSlot(mapper)
    }
}

/// The first slot of any collection that lends its items mutably, such as a `Vec` or a `SmallVec`.
pub trait Collection<I>: Sized {
    /// As [`SlotOf::item`].
    fn item(self) -> Of<I> {
        Of(PhantomData)
    }

    /// As [`SlotOf::lift`].
    fn lift<M>(self, mapper: M) -> InItems<I, M> {
        InItems(PhantomData, mapper)
    }
}

impl<T: ?Sized, I> Collection<I> for SlotOf<0, T> where
    for<'a> &'a mut T: IntoIterator<Item = &'a mut I>
{
}

/// A slot that the type does not have. The reference makes it the last resort.
pub trait Absent: Sized {
    /// Nothing lies there.
    fn item(self) -> Of<()> {
        Of(PhantomData)
    }

    /// Nothing is found.
    fn lift<M>(self, _: M) {}
}

impl<const N: usize, T: ?Sized> Absent for &SlotOf<N, T> {}

/// What a derive has found out about a type's handles.
pub struct Findings {
    /// How they are rewritten, if there are any.
    pub map: Option<MapHandles>,
    /// A field that has some which cannot be reached.
    pub(crate) missed: Option<&'static str>,
}

/// What a derived mapping is given in place of a value, to learn what it would find.
#[derive(Default)]
struct Question {
    holds: bool,
    missed: Option<&'static str>,
}

/// Tells whoever has asked that the mapping finds handles.
pub fn answer(question: &mut dyn Any) {
    question.downcast_mut::<Question>().expect("mappings are kept by type").holds = true;
}

/// Tells whoever has asked, if anyone has, that it misses some in this field.
pub fn confess(question: &mut dyn Any, field: &'static str) {
    if let Some(question) = question.downcast_mut::<Question>() {
        question.missed.get_or_insert(field);
    }
}

/// The type's own impl takes the place of what the derive makes of its fields.
pub fn findings(own: Option<MapHandles>, derived: Option<MapHandles>) -> Findings {
    let (None, Some(derived)) = (own, derived) else { return Findings { map: own, missed: None } };
    let mut question = Question::default();
    derived(&mut question, &mut |entity| entity);
    Findings { map: question.holds.then_some(derived), missed: question.missed }
}
