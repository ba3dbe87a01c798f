//! Links, out of their table and into it, with the order at both ends.

use rustc_hash::FxHashMap;
use shred::{ResourceId, World};

use super::{
    Chosen, Handle, LinkEnds, Shape, Storing, Values,
    storing::Taken,
    values::{Item, typed},
};
use crate::{
    entity::{fetch_entities, handle::Entity},
    relation::{LinkTable, Relation, Side},
    save::portable::Portable,
    world::editor::Editor,
};

impl Storing {
    pub(crate) fn of_relation<R: Relation + Portable>() -> Self {
        Self {
            take: take::<R>,
            put: put::<R>,
            has_many_targets: R::MANY_TARGETS,
            is_acyclic: R::ACYCLIC,
            ..Self::of_values::<R>()
        }
    }
}

/// A link goes with its source.
fn take<R: Relation + Portable>(world: &World, _: &ResourceId, chosen: &Chosen) -> Taken {
    let table =
        world.try_fetch::<LinkTable<R>>().filter(|it| it.is_between(&fetch_entities(world)))?;
    let (mut inward, mut outward, mut ranks) = (Vec::new(), Vec::new(), FxHashMap::default());
    for &entity in &chosen.entities {
        let sources = table.related(Side::Target, entity.id()).with_data();
        let sources = sources.filter(|&(source, _)| chosen.include(source));
        inward.extend(sources.map(|(source, data)| ([source, entity], data)));
        for ((target, data), rank) in table.related(Side::Source, entity.id()).with_data().zip(0..)
        {
            ranks.extend((rank > 0).then_some(([entity, target], rank)));
            // That target may have far more sources than were chosen, so its list is not walked.
            outward.extend((!chosen.include(target)).then_some(([entity, target], data)));
        }
    }
    let copy = |(ends, data): ([Entity; 2], &R)| {
        let ([source, target], rank) = (ends.map(Handle), ranks.get(&ends).copied().unwrap_or(0));
        (LinkEnds { source, target, rank }, Item(data.clone()))
    };
    let (links, values): (Vec<_>, Vec<_>) = inward.into_iter().chain(outward).map(copy).unzip();
    (!links.is_empty()).then(|| (Shape::Links(links), Box::new(values) as Box<dyn Values>))
}

/// The ends are those in this world.
fn put<R: Relation>(
    world: &mut World,
    _: &ResourceId,
    shape: Shape,
    values: Box<dyn Values>,
    _: &[Entity],
) {
    let Shape::Links(links) = shape else { return };
    let links = links.into_iter().zip(typed::<R>(values));
    let links = links.map(|(link, data)| ([link.source.0, link.target.0], link.rank, data.0));
    Editor::new(world).table::<R>().0.add_links(links);
}
