//! Links, out of their table and into it, with the order at both ends.

use hibitset::BitSetLike;
use rustc_hash::FxHashMap;
use shred::{ResourceId, World};

use crate::{
    entity::{fetch_entities, handle::Entity},
    relation::{LinkTable, Relation, Side},
    save::portable::{Portable, StableHasher},
    storage::declaration::AsRelation,
    world::{
        editor::Editor,
        registry::{
            Coverage,
            saved::{
                Chosen, Handle, InRole, Item, LinkEnds, Saved, Shape, Sum, Taken, Values, finish,
                no_values, sum_word, typed,
            },
        },
    },
};

impl<R: Relation + Portable> Saved for InRole<R, AsRelation> {
    fn no_values(&self) -> Box<dyn Values> {
        no_values::<R>()
    }

    fn coverage(&self) -> Coverage {
        LinkTable::<R>::subject().facts.coverage
    }

    /// A link goes with its source.
    fn take(&self, world: &World, _: &ResourceId, chosen: &Chosen) -> Taken {
        let table =
            world.try_fetch::<LinkTable<R>>().filter(|it| it.is_between(&fetch_entities(world)))?;
        let (mut inward, mut outward, mut ranks) = (Vec::new(), Vec::new(), FxHashMap::default());
        for &entity in &chosen.entities {
            let sources = table.related(Side::Target, entity.id()).with_data();
            let sources = sources.filter(|&(source, _)| chosen.include(source));
            inward.extend(sources.map(|(source, data)| ([source, entity], data)));
            for ((target, data), rank) in
                table.related(Side::Source, entity.id()).with_data().zip(0..)
            {
                ranks.extend((rank > 0).then_some(([entity, target], rank)));
                // That target may have far more sources than were chosen, so its list is not walked.
                outward.extend((!chosen.include(target)).then_some(([entity, target], data)));
            }
        }
        let copy = |(ends, data): ([Entity; 2], &R)| {
            let ([source, target], rank) =
                (ends.map(Handle), ranks.get(&ends).copied().unwrap_or(0));
            (LinkEnds { source, target, rank }, Item(data.clone()))
        };
        let (links, values): (Vec<_>, Vec<_>) = inward.into_iter().chain(outward).map(copy).unzip();
        (!links.is_empty()).then(|| (Shape::Links(links), Box::new(values) as Box<dyn Values>))
    }

    /// The ends are those in this world.
    fn put(
        &self,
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

    fn link_rules(&self) -> (bool, bool) {
        (R::MANY_TARGETS, R::ACYCLIC)
    }

    /// A link's number plays no part, since a load gives out others. Its place in each list does.
    fn hash(&self, world: &World, _: &ResourceId, seed: StableHasher, sum: &mut Sum) -> u64 {
        let Some(table) = world.try_fetch::<LinkTable<R>>() else { return 0 };
        let (rows, source) = (&table.rows, |link| table.row(link).ends[0]);
        let hash = |link| {
            let mut hasher = seed;
            let ends = table.row(link).ends.into_iter().map(Some).chain(table.predecessors(link));
            ends.for_each(|end| hasher.write_u64(end.map_or(0, Entity::to_bits)));
            finish(hasher, &table.row(link).data)
        };
        sum.update(
            |cursor, found| rows.read_journal(cursor, found),
            rows.mask(),
            |word, noted| {
                let links = if table.is_view_word(word) { 0 } else { rows.mask().layer0(word) };
                sum_word(word, links, hash, source, noted)
            },
        )
    }
}
