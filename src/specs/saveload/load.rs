//! Reading a save into storages.

use std::fmt::Display;

use serde::{Deserializer, de::DeserializeOwned};

use super::{
    ConvertSaveload, Marker,
    blank::{Blanks, Present},
    for_each_tuple,
    loading::Loading,
    record::{Record, in_record, read_all},
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{WriteStorage, generic::GenericWriteStorage},
};

/// Loads components. Tuples of up to 16 storages implement it.
///
/// `E` is an error that each component's [`ConvertSaveload::Error`] converts into, and is usually
/// `Infallible`. `M` is the marker.
pub trait DeserializeComponents<E: Display, M: Marker>: Sized {
    /// One entity's components, in their saved form.
    type Data: DeserializeOwned;

    /// Gives `entity` these components, and removes the ones saved as absent. `ids` gives the
    /// entities that their markers stand for.
    fn deserialize_entity<F>(
        &mut self,
        entity: Entity,
        components: Self::Data,
        ids: F,
    ) -> Result<(), E>
    where
        F: FnMut(M) -> Option<Entity>;

    /// Loads a save. A record whose marker the world knows updates that entity, and any other
    /// record creates one.
    ///
    /// # Errors
    ///
    /// If the save does not parse, has two records for one marker, mentions a marker that neither
    /// it nor the world has, does not fit in the world, or fails to convert. The error names the
    /// record. A tuple of storages has then changed no component, and any entities that the load
    /// created are empty and go at the next `maintain`. A hand-written impl keeps what its
    /// `deserialize_entity` wrote to entities that were there before.
    ///
    /// Where the format's errors hold no text, as in postcard, the text is logged as an error.
    fn deserialize<'a: 'b, 'b, 'de, D>(
        &'b mut self,
        entities: &'b EntitiesRes,
        markers: &'b mut WriteStorage<'a, M>,
        allocator: &'b mut M::Allocator,
        deserializer: D,
    ) -> Result<(), D::Error>
    where
        D: Deserializer<'de>,
    {
        let records: Vec<Record<M, Self::Data>> = read_all(deserializer)?;
        let loading = Loading::new(entities, markers, allocator);
        let write = |entity, (data, _), ids: Ids<M>| self.deserialize_entity(entity, data, ids);
        loading.run(records, write).map(drop).map_err(|(at, cause)| in_record(at, cause))
    }
}

/// Gives the entity that a marker stands for.
pub(super) type Ids<'a, M> = &'a mut dyn FnMut(M) -> Option<Entity>;

type Saved<S, M> = <<S as GenericWriteStorage>::Component as ConvertSaveload<M>>::Data;

fn convert<C: ConvertSaveload<M>, M>(
    saved: Option<C::Data>,
    ids: impl FnMut(M) -> Option<Entity>,
) -> Result<Option<C>, C::Error> {
    saved.map(|data| C::convert_from(data, ids)).transpose()
}

fn store<S: GenericWriteStorage>(storage: &mut S, entity: Entity, loaded: Option<S::Component>) {
    match loaded {
        // Only `deserialize_entity` can be given a dead entity, and its error type cannot say so.
        Some(component) => drop(storage.insert(entity, component)),
        None => storage.remove(entity),
    }
}

macro_rules! deserialize_tuple {
    ($($storage:ident $local:ident $at:tt,)*) => {
        #[allow(unused, reason = "the empty tuple has nothing to convert")]
        impl<E: Display, M: Marker, $($storage,)*> DeserializeComponents<E, M> for ($($storage,)*)
        where
            $(
                $storage: GenericWriteStorage<Component: ConvertSaveload<M>>,
                E: From<<$storage::Component as ConvertSaveload<M>>::Error>,
            )*
        {
            type Data = ($(Option<Saved<$storage, M>>,)*);

            fn deserialize_entity<F>(
                &mut self,
                entity: Entity,
                components: Self::Data,
                mut ids: F,
            ) -> Result<(), E>
            where
                F: FnMut(M) -> Option<Entity>,
            {
                $(let $local = convert::<$storage::Component, M>(components.$at, &mut ids)?;)*
                $(store(&mut self.$at, entity, $local);)*
                Ok(())
            }

            // Everything that can fail comes before the first component is stored.
            fn deserialize<'a: 'b, 'b, 'de, D>(
                &'b mut self,
                entities: &'b EntitiesRes,
                markers: &'b mut WriteStorage<'a, M>,
                allocator: &'b mut M::Allocator,
                deserializer: D,
            ) -> Result<(), D::Error>
            where
                D: Deserializer<'de>,
            {
                let records = read_all(deserializer)?;
                let stage = |entity, read: (($(Option<Present<Saved<$storage, M>>>,)*), Blanks), ids: Ids<M>| {
                    let (data, blanks) = read;
                    $(
                        let saved = blanks.at($at).restore(data.$at.map(|it| it.0));
                        let saved = saved.map_err(|error| error.to_string())?;
                        let $local = convert::<$storage::Component, M>(saved, &mut *ids);
                        let $local = $local.map_err(|error| E::from(error).to_string())?;
                    )*
                    Ok::<_, String>((entity, $($local,)*))
                };
                let staged = Loading::new(entities, markers, allocator).run(records, stage);
                let staged = staged.map_err(|(at, cause)| in_record::<D::Error>(at, cause))?;
                for (entity, $($local,)*) in staged {
                    $(store(&mut self.$at, entity, $local);)*
                }
                Ok(())
            }
        }
    };
}
for_each_tuple!(deserialize_tuple);
