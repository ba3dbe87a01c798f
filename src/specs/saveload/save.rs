//! Writing marked entities out.

use std::{any::type_name, collections::VecDeque, fmt::Display};

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeSeq},
};

use super::{
    ConvertSaveload, Marker, MarkerAllocator,
    blank::{Blank, Blanks, Present},
    cause,
    convert::is_insisting,
    for_each_tuple,
    record::Record,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::Join,
    storage::{ReadStorage, WriteStorage, generic::GenericReadStorage},
};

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

    /// Serializes `data`. A tuple knows which part is which component.
    #[doc(hidden)]
    #[inline]
    fn __write<S: Serializer>(data: &Self::Data, out: S) -> Result<S::Ok, S::Error> {
        data.serialize(out)
    }

    /// Which components a format might take for absent.
    #[doc(hidden)]
    #[inline]
    fn __blanks(_: &Self::Data, _is_text: bool) -> Blanks {
        Blanks::default()
    }

    /// Writes a record for each marked entity, by ascending index.
    ///
    /// # Errors
    ///
    /// Besides the serializer's and the conversions' own: if a component mentions an entity that is
    /// dead or unmarked. The serializer may have written part of the save by then.
    ///
    /// Where the format's errors hold no text, as in postcard, the text is logged as an error.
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
        let mut out = Output::begin(serializer, Some((entities, markers).join().count()))?;
        for (entity, marker) in (entities, markers).join() {
            let ids = |mentioned| markers.get(mentioned).cloned();
            write_record(self, entities, entity, marker, ids, &mut out)?;
        }
        out.list.end()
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
        let mut out = Output::begin(serializer, None)?;
        let marked = (entities, &*markers).join();
        let mut waiting: VecDeque<_> = marked.map(|(e, marker)| (e, marker.clone())).collect();
        while let Some((entity, marker)) = waiting.pop_front() {
            let ids = |mentioned| {
                let (marker, is_new) = allocator.mark(mentioned, markers)?;
                waiting.extend(is_new.then(|| (mentioned, marker.clone())));
                Some(marker.clone())
            };
            write_record(self, entities, entity, &marker, ids, &mut out)?;
        }
        out.list.end()
    }
}

/// A save in progress.
struct Output<S: Serializer> {
    list: S::SerializeSeq,
    is_human_readable: bool,
}

impl<S: Serializer> Output<S> {
    fn begin(serializer: S, records: Option<usize>) -> Result<Self, S::Error> {
        let is_human_readable = serializer.is_human_readable();
        Ok(Self { list: serializer.serialize_seq(records)?, is_human_readable })
    }
}

/// One entity's components, which serialize as the storages `C` write them.
struct Components<'a, C: SerializeComponents<E, M> + ?Sized, E, M: Marker>(&'a C::Data);

impl<C: SerializeComponents<E, M> + ?Sized, E, M: Marker> Serialize for Components<'_, C, E, M> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        C::__write(self.0, serializer)
    }
}

#[inline(always)]
fn write_record<C: SerializeComponents<E, M> + ?Sized, E: Display, M: Marker, S: Serializer>(
    storages: &C,
    entities: &EntitiesRes,
    entity: Entity,
    marker: &M,
    mut ids: impl FnMut(Entity) -> Option<M>,
    out: &mut Output<S>,
) -> Result<(), S::Error> {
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
        (None, Ok(data)) => {
            let components = Components::<C, E, M>(&data);
            let blank = C::__blanks(&data, out.is_human_readable);
            let written = out.list.serialize_element(&Record { marker, components, blank });
            return written.inspect_err(|error| {
                log_unwritable(entity, &(marker, &data), out.is_human_readable, error);
            });
        }
        (None, Err(cause)) => cause.to_string(),
        (Some(mentioned), _) if entities.is_dormant(mentioned) => format!(
            "it refers to {mentioned:?}, which is dormant and so has no marker: wake that entity for the save"
        ),
        (Some(mentioned), _) if entities.is_alive(mentioned) => format!(
            "it refers to {mentioned:?}, which has no `{}`: mark that entity, or use `serialize_recursive`",
            type_name::<M>()
        ),
        (Some(mentioned), _) => {
            format!("it refers to {mentioned:?}, which was deleted: remove the reference first")
        }
    };
    Err(cause::tell(S::Error::custom, format!("cannot save {entity:?}: {cause}")))
}

/// Logs why a record did not serialize, if the format's error cannot say.
#[cold]
fn log_unwritable<E: Error>(entity: Entity, record: &impl Serialize, is_readable: bool, error: &E) {
    if cause::drops_text(E::custom) {
        let own = cause::is_custom(E::custom, error).then(|| cause::own_fault(record, is_readable));
        let cause = own.flatten().unwrap_or_else(|| error.to_string());
        log::error!("cannot save {entity:?}: {cause}");
    }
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

            #[inline]
            #[allow(unused, reason = "the empty tuple has nothing to write")]
            fn __write<S: Serializer>(data: &Self::Data, out: S) -> Result<S::Ok, S::Error> {
                Serialize::serialize(&($(data.$at.as_ref().map(Present),)*), out)
            }

            #[inline]
            #[allow(unused, reason = "the empty tuple has nothing to look at")]
            fn __blanks(data: &Self::Data, is_text: bool) -> Blanks {
                Blanks::of(&[$(Blank::of(&data.$at, is_text),)*])
            }
        }
    };
}
for_each_tuple!(serialize_tuple);
