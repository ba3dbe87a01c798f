//! Turns components that came by entity, in any order, into columns.

use rustc_hash::FxHashMap;

use super::Key;
use crate::{
    entity::handle::Entity,
    save::{
        LoadError,
        contents::{Section, describe},
        decoding::{Decoding, Reading},
        names::find,
        validate::check_handles,
    },
    world::registry::saved::Shape,
};

#[derive(Default)]
pub(super) struct Gathered<'d> {
    /// Where each key's column is. `None` if it is skipped.
    places: FxHashMap<String, Option<usize>>,
    /// Each with the owners of its values.
    columns: Vec<(Reading<'d>, Vec<Entity>)>,
    pub(super) dormant: Vec<Entity>,
    /// Each with the name of a component.
    pub(super) disabled: Vec<(Entity, String)>,
}

impl<'d> Gathered<'d> {
    /// Where an entity's value under this key goes, unless it is skipped.
    pub(super) fn column_for(
        &mut self,
        owner: Entity,
        key: &str,
        decoding: &mut Decoding<'d>,
    ) -> Result<Option<&mut Reading<'d>>, LoadError> {
        if !self.places.contains_key(key) {
            let Key { name, version, .. } = Key::parse(key);
            let reading = decoding.open("component", name, version)?;
            self.places.insert(key.into(), reading.is_some().then_some(self.columns.len()));
            self.columns.extend(reading.map(|reading| (reading, Vec::new())));
        }
        let Some(place) = self.places[key] else { return Ok(None) };
        let (reading, owners) = &mut self.columns[place];
        owners.push(owner);
        Ok(Some(reading))
    }

    pub(super) fn finish(self, decoding: &mut Decoding<'d>) -> Result<(), LoadError> {
        let save = &mut decoding.save;
        for handles in [&mut save.entities, &mut save.dead] {
            handles.sort_unstable();
            check_handles(handles)?;
        }
        let position_of = |entity| save.entities.partition_point(|&it| it < entity);
        let ascending = |mut positions: Vec<usize>| {
            positions.sort_unstable();
            positions.dedup();
            positions.into_iter().collect()
        };
        save.dormant = ascending(self.dormant.into_iter().map(position_of).collect());

        // Someone may have written one type in several versions.
        let mut columns = Vec::<(Section, Vec<usize>, Vec<usize>)>::new();
        let mut places = FxHashMap::default();
        for (reading, owners) in self.columns {
            let (holders, disabled) = Default::default();
            let section =
                reading.into_section(Shape::Column { holders, disabled }, &save.budget)?;
            let positions = owners.into_iter().map(position_of);
            let place = *places.entry(section.subject.id.clone()).or_insert(columns.len());
            match columns.get_mut(place) {
                Some((known, holders, _)) => {
                    known.values.append(section.values);
                    holders.extend(positions);
                }
                None => columns.push((section, positions.collect(), Vec::new())),
            }
        }
        for (section, holders, _) in &mut columns {
            let mut order: Vec<_> = (0..holders.len()).collect();
            order.sort_by_key(|&nth| holders[nth]);
            section.values.arrange(&order);
            holders.sort_unstable();
            if let Some(pair) = holders.windows(2).find(|pair| pair[0] == pair[1]) {
                let (entity, name) = (save.entities[pair[0]], section.describe());
                return Err(LoadError::invalid(Some(entity), Some(name), "it comes twice"));
            }
        }
        for (entity, key) in self.disabled {
            let position = decoding.save.entities.partition_point(|&it| it < entity);
            let name = Key::parse(&key).name;
            let types = decoding.scope("component", name, None)?;
            let id = find(types, "component", name).map(|it| &it.id);
            match id.and_then(|id| columns.get_mut(*places.get(id)?)) {
                Some((_, holders, disabled)) if holders.binary_search(&position).is_ok() => {
                    disabled.push(position);
                }
                None if id.is_none() && decoding.decoder.skips_unknown => {}
                _ => {
                    let cause = "it is disabled, but the entity has none";
                    return Err(LoadError::invalid(
                        Some(entity),
                        Some(describe("component", name)),
                        cause,
                    ));
                }
            }
        }
        decoding.save.sections.extend(columns.into_iter().map(|(section, holders, disabled)| {
            let shape =
                Shape::Column { holders: ascending(holders), disabled: ascending(disabled) };
            Section { shape, ..section }
        }));
        Ok(())
    }
}
