//! Writing marked entities out.

use std::{any::type_name, collections::VecDeque, fmt::Display};

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeSeq},
};

use super::{
    ConvertSaveload, EntityData, Marker, MarkerAllocator, convert::is_insisting, for_each_tuple,
};
use crate::{EntitiesRes, Entity, GenericReadStorage, Join, ReadStorage, WriteStorage};

/// Saves components. Tuples of up to 16 storages implement it.
///
/// `E` is an error that each component's [`ConvertSaveload::Error`] converts into, and is usually
/// `Infallible`. `M` is the marker.
pub trait SerializeComponents<E, M: Marker> {
    /// One entity's components, in their saved form.
    type Data: Serialize;

    /// Converts the components of `entity`. `ids` gives the markers of the entities they mention.
    fn serialize_entity<F>(&self, entity: Entity, ids: F) -> Result<Self::Data, E>
    where
        F: FnMut(Entity) -> Option<M>;

    /// Writes a record for each marked entity, by ascending index.
    ///
    /// # Errors
    ///
    /// Besides the serializer's and the conversions' own: if a component mentions an entity that is
    /// dead or unmarked. The serializer may have written part of the save by then.
    fn serialize<S>(
        &self,
        entities: &EntitiesRes,
        markers: &ReadStorage<M>,
        serializer: S,
    ) -> Result<S::Ok, S::Error>
    where
        E: Display,
        S: Serializer,
    {
        let mut list = serializer.serialize_seq(Some((entities, markers).join().count()))?;
        for (entity, marker) in (entities, markers).join() {
            let ids = |mentioned| markers.get(mentioned).cloned();
            write_record(self, entities, entity, marker, ids, &mut list)?;
        }
        list.end()
    }

    /// Like [`serialize`](Self::serialize), but also marks and writes every entity that a saved
    /// component mentions, after those that were marked already.
    ///
    /// The number of records is not known at the start, which formats such as bincode refuse.
    fn serialize_recursive<S>(
        &self,
        entities: &EntitiesRes,
        markers: &mut WriteStorage<M>,
        allocator: &mut M::Allocator,
        serializer: S,
    ) -> Result<S::Ok, S::Error>
    where
        E: Display,
        S: Serializer,
    {
        let mut list = serializer.serialize_seq(None)?;
        let marked = (entities, &*markers).join();
        let mut waiting: VecDeque<_> = marked.map(|(e, marker)| (e, marker.clone())).collect();
        while let Some((entity, marker)) = waiting.pop_front() {
            let ids = |mentioned| {
                let (marker, is_new) = allocator.mark(mentioned, markers)?;
                waiting.extend(is_new.then(|| (mentioned, marker.clone())));
                Some(marker.clone())
            };
            write_record(self, entities, entity, &marker, ids, &mut list)?;
        }
        list.end()
    }
}

#[inline(always)]
fn write_record<E: Display, M: Marker, L: SerializeSeq>(
    storages: &(impl SerializeComponents<E, M> + ?Sized),
    entities: &EntitiesRes,
    entity: Entity,
    marker: &M,
    mut ids: impl FnMut(Entity) -> Option<M>,
    list: &mut L,
) -> Result<(), L::Error> {
    let mut dangling = None;
    let components = storages.serialize_entity(entity, |mentioned| {
        ids(mentioned).or_else(|| {
            is_insisting().then(|| {
                dangling.get_or_insert(mentioned);
                marker.clone()
            })
        })
    });
    let cause = match (dangling, components) {
        (None, Ok(components)) => {
            return list.serialize_element(&EntityData { marker, components });
        }
        (None, Err(cause)) => cause.to_string(),
        (Some(mentioned), _) if entities.is_alive(mentioned) => format!(
            "it refers to {mentioned:?}, which has no `{}`: mark that entity, or use `serialize_recursive`",
            type_name::<M>()
        ),
        (Some(mentioned), _) => {
            format!("it refers to {mentioned:?}, which was deleted: remove the reference first")
        }
    };
    Err(L::Error::custom(format_args!("cannot save {entity:?}: {cause}")))
}

macro_rules! serialize_tuple {
    ($($storage:ident $local:ident $at:tt,)*) => {
        impl<E, M: Marker, $($storage,)*> SerializeComponents<E, M> for ($($storage,)*)
        where
            $(
                $storage: GenericReadStorage<Component: ConvertSaveload<M>>,
                E: From<<$storage::Component as ConvertSaveload<M>>::Error>,
            )*
        {
            type Data = ($(Option<<$storage::Component as ConvertSaveload<M>>::Data>,)*);

            #[inline]
            #[allow(unused, reason = "the empty tuple has nothing to convert")]
            fn serialize_entity<F>(&self, entity: Entity, mut ids: F) -> Result<Self::Data, E>
            where
                F: FnMut(Entity) -> Option<M>,
            {
                $(let $local = self.$at.get(entity).map(|c| c.convert_into(&mut ids)).transpose()?;)*
                Ok(($($local,)*))
            }
        }
    };
}
for_each_tuple!(serialize_tuple);
