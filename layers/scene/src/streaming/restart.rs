//! What one world leaves to the next: every cell, and the entities that keep their handles, with
//! their links. The serde types here are part of the format.
//!
//! ```text
//! The body of such a game:   Header, as postcard | Save::to_bytes of those entities
//! ```

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    Decoder,
    prelude::*,
    relation::{links_of, move_links},
};

use super::{
    Cell, Cells, PersistentId, Stored, StreamError, Zone,
    archive::{Game, pack, unpack},
    depot::{Depot, Outgoing, catching},
    dormancy::get_anyway,
    file::Cause,
    identity::Directory,
    transfer::{as_stored, ids_of, park_in_save},
    versions::Versions,
};

#[derive(Serialize, Deserialize)]
struct Header {
    epoch: u64,
    /// For the handles in whatever the user has given to stored entities.
    outside: Vec<(u64, PersistentId)>,
}

/// A copy of all that is streamed, as if every cell had just left. It needs the world no more.
pub(super) struct Checkpoint {
    versions: Versions,
    /// Each with whether it is Outer, and so has more than what strayed into it.
    cells: Vec<(bool, Outgoing)>,
    header: Header,
    stored: Save,
    decoder: Decoder,
}

impl Checkpoint {
    /// `cells` are all that have anything in memory, and the `unplaced` are streamed entities in none.
    pub(super) fn new(
        world: &mut World,
        (cells, unplaced): (Vec<Outgoing>, Vec<Entity>),
        directory: &mut Directory,
    ) -> Result<Self, StreamError> {
        let state = Cells::clone(&world.fetch());
        let is_outer = |cell: Cell| state.zone(cell) == Zone::Outer;
        let mut whole = Vec::from_iter(directory.all_stored(world));
        let storage = world.read_storage::<Stored>();
        let with_place = |&it: &Entity| Some((it, *get_anyway(&storage, it)?));
        let mut stored = BTreeMap::from_iter(whole.iter().filter_map(with_place));
        drop(storage);
        for Outgoing { cell, copy, .. } in &cells {
            let part = state.versions.get(*cell).map_or(0, |it| it.parts.len() as u32) + 1;
            stored.extend(copy.iter().flat_map(|it| as_stored(world, (*cell, part), &it.kept)));
        }
        // The next world will not have the other ends of the links that lead out, but it may have their ids.
        let own = Vec::from_iter(stored.keys().chain(&unplaced).copied());
        let mut ends = BTreeSet::from_iter(links_of(world, &own).into_iter().flatten());
        own.iter().for_each(|it| _ = ends.remove(it));
        let others = ids_of(world, ends);
        stored
            .extend(others.into_iter().map(|(it, id)| (it, Stored { place: None, id: Some(id) })));

        whole.extend(&unplaced);
        let save = Save::of_outlines(world, stored.keys().copied(), whole);
        let mut save = save.map_err(|cause| StreamError::UnsavableGame(cause.into()))?;
        save.set_components(world, stored);
        park_in_save(world, &mut save, &unplaced);
        let outside = ids_of(world, save.outside_handles()).into_iter();
        let outside = outside.map(|(entity, id)| (entity.to_bits(), id)).collect();
        Ok(Self {
            cells: cells.into_iter().map(|it| (is_outer(it.cell), it)).collect(),
            header: Header { epoch: state.epoch, outside },
            versions: state.versions,
            stored: save.only_for_merge(),
            decoder: Decoder::of(world),
        })
    }

    /// Writes the cells that have changed. The game is yet to be published.
    pub(super) fn write(mut self, depot: &Depot) -> Result<Game, StreamError> {
        let (are_outer, cells): (Vec<_>, Vec<_>) = self.cells.into_iter().unzip();
        for ((cell, written), is_outer) in
            depot.write(cells, &self.decoder).into_iter().zip(are_outer)
        {
            let mut version = written?.version;
            if is_outer {
                let strays = version.parts;
                version = self.versions.of(cell);
                version.parts.extend(strays);
            }
            self.versions.set(cell, version);
        }
        let stored = catching(|| Ok(self.stored.to_bytes()?));
        let stored = stored.map_err(StreamError::UnsavableGame)?;
        let body = [pack(&self.header), stored].concat();
        depot.archive().write_game(&body, self.versions).map_err(StreamError::Commit)
    }
}

/// Gives a new world the stored entities of the last one. After an error it is as it was.
pub(super) fn inherit(
    world: &mut World,
    body: &[u8],
    directory: &mut Directory,
) -> Result<(), Cause> {
    let (header, save) = unpack::<Header>(body)?;
    let decoder = Decoder::of(world);
    let save = catching(|| Ok(decoder.decode_bytes(save)?))?;
    let find = |&(bits, id): &(u64, _)| Some((bits, directory.present(world, id)?));
    let outside = BTreeMap::from_iter(header.outside.iter().filter_map(find));

    // First, so that after a hook's panic they do not come a second time.
    let inheritance = world.fetch_mut::<Cells>().inheritance.take();
    world.fetch_mut::<Cells>().epoch = header.epoch + 1;
    let outcome = world.put_back(|world| {
        // The links to entities that had no id, and were not streamed, have ended with their world.
        let load = Load::merge(world).dormant().skip_lost_links();
        load.with_outside(|it| outside.get(&it.to_bits()).copied()).from_save(save)
    });
    outcome.inspect_err(|_| world.fetch_mut::<Cells>().inheritance = inheritance)?;
    Ok(())
}

/// Hands the links of each stand-in to the entity that has its id, once there is one.
pub(super) fn replace_stand_ins(world: &mut World, directory: &mut Directory) {
    for (stand_in, Stored { id, .. }) in directory.stored_in(world, None) {
        if let Some(entity) = id.and_then(|id| directory.present(world, id)) {
            world.put_back(|world| {
                move_links(world, stand_in, entity).expect("both are alive");
                world.delete_without_cascade(&[stand_in]).expect("it is alive");
            });
        }
    }
}
