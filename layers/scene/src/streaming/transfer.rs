//! Copying a cell's entities out of the world, and merging them into it.

use std::collections::BTreeMap;

use turnstile_ecs::prelude::*;

use super::{
    Cell, Cells, Grid, PersistentId, StreamError,
    dormancy::{Parked, get_even_if_dormant},
    file::{CellFile, Header},
    identity::Directory,
};

pub(super) fn copy_out(
    world: &mut World,
    (cell, grid): (Cell, Grid),
    roots: impl Iterator<Item = Entity>,
) -> Result<CellFile, StreamError> {
    let save = Save::of_trees(world, roots);
    let mut save = save.map_err(|cause| StreamError::Unsavable(cell, cause.into()))?;
    let (entities, ids) = (world.entities(), world.read_storage::<PersistentId>());
    let with_id = |it: Entity| Some((it.to_bits(), *get_even_if_dormant(&ids, it)?));
    let outside = save.outside_handles().into_iter().filter_map(with_id).collect();
    let awake = save.entities().iter().filter(|&&it| !entities.is_dormant(it));
    let header = Header {
        cell,
        cell_size: grid.cell_size,
        is_ungenerated: world.fetch::<Cells>().status(cell).is_ungenerated,
        awake: awake.map(|it| it.to_bits()).collect(),
        outside,
    };
    Ok(CellFile { header, save })
}

/// They come dormant, and no observer takes them for new.
pub(super) fn merge_in(
    world: &mut World,
    CellFile { header, save }: CellFile,
    directory: &mut Directory,
) -> Result<(), StreamError> {
    let find = |&(saved, id): &(u64, PersistentId)| Some((saved, directory.find(world, id)?));
    let outside = BTreeMap::from_iter(header.outside.iter().filter_map(find));
    let load = Load::merge(world)
        .returning(|_| None)
        .skip_lost_links()
        .dormant()
        .with_outside(|it| outside.get(&it.to_bits()).copied());
    let report =
        load.from_save(save).map_err(|cause| StreamError::Unloadable(header.cell, cause.into()))?;
    let mut parked = world.write_storage::<Parked>();
    for entity in header.awake.iter().filter_map(|&it| report.handle_of(Entity::from_bits(it)?)) {
        parked.insert(entity, Parked).expect("it has just been spawned");
    }
    Ok(())
}
