//! What a world does for its relations without knowing their types.

use std::{
    any::{Any, type_name},
    cell::LazyCell,
    marker::PhantomData,
    sync::Arc,
};

use hibitset::BitSet;
use shred::ResourceId;

use super::{
    Relation,
    table::{LinkTable, NONE, Side},
};
use crate::{
    entity::{
        EntitiesRes,
        error::RelationError,
        handle::{Entity, LinkedMapping},
    },
    world::{
        editor::Editor,
        registry::{Copies, LinkList, LinkWithData, OnDelete, RelationType, WillLive},
    },
};

impl<R: Relation> LinkTable<R> {
    pub(super) const TYPE: &'static dyn RelationType = &Erased::<R>(PhantomData);

    /// False once the world's entities have been replaced.
    #[inline]
    pub(crate) fn is_between(&self, entities: &EntitiesRes) -> bool {
        self.world.as_ptr() == Arc::as_ptr(&entities.registry.reminders)
    }

    /// Gives each copy's sources the order that the original's have.
    fn order_copies(&mut self, copies: &Copies<'_>) {
        let mut sources = Vec::new();
        for (position, original) in copies.originals.iter().enumerate() {
            sources.clear();
            sources.extend(self.related(Side::Target, original.id()).filter_map(copies.position));
            // They were linked in the order of their positions.
            if sources.is_sorted() {
                continue;
            }
            for (nth, &target) in copies.of(position).iter().enumerate() {
                for &source in &sources {
                    if let Some(link) = self.find([copies.of(source)[nth], target]) {
                        self.move_before(Side::Target, link, NONE);
                    }
                }
            }
        }
    }
}

struct Erased<R>(PhantomData<fn() -> R>);

impl<R: Relation> RelationType for Erased<R> {
    fn id(&self) -> ResourceId {
        ResourceId::new::<LinkTable<R>>()
    }

    fn rust_name(&self) -> &'static str {
        type_name::<R>()
    }

    fn on_delete(&self) -> OnDelete {
        R::ON_DELETE
    }

    #[inline]
    fn list_links_to(&self, editor: &mut Editor<'_>, targets: &[Entity], links: &mut LinkList) {
        let Some(table) = editor.existing::<LinkTable<R>>() else { return };
        for &target in targets {
            links.extend(table.related(Side::Target, target.id()).map(|source| [source, target]));
        }
    }

    fn list_links_from(&self, editor: &mut Editor<'_>, sources: &[Entity], links: &mut LinkList) {
        let Some(table) = editor.existing::<LinkTable<R>>() else { return };
        for &source in sources {
            links.extend(table.related(Side::Source, source.id()).map(|target| [source, target]));
        }
    }

    fn take_view_links(&self, editor: &mut Editor<'_>, targets: &[Entity]) -> Vec<LinkWithData> {
        let mut links = LinkList::new();
        self.list_links_to(editor, targets, &mut links);
        let take = |ends| {
            Some((ends, Box::new(editor.existing::<LinkTable<R>>()?.unlink_ends(ends)?) as _))
        };
        links.into_iter().filter(|link| link[0].is_view()).filter_map(take).collect()
    }

    fn put_view_link(&self, editor: &mut Editor<'_>, ends: [Entity; 2], data: Box<dyn Any>) {
        let (table, entities) = editor.table::<R>();
        if R::MANY_TARGETS || !table.mask(Side::Source).contains(ends[0].id()) {
            _ = table.link_if_alive(
                entities,
                ends,
                *data.downcast().expect("it was taken from here"),
            );
        }
    }

    fn forget(&self, editor: &mut Editor<'_>, entities: &[Entity]) {
        let Some(table) = editor.existing::<LinkTable<R>>() else { return };
        for entity in entities {
            for side in [Side::Source, Side::Target] {
                while table.unlink(table.list(side, entity.id()).first).is_some() {}
            }
            table.listing.iter_mut().for_each(|listing| listing.remove(entity.id()));
        }
    }

    fn move_links_from(&self, editor: &mut Editor<'_>, [from, onto]: [Entity; 2], replaces: bool) {
        let Some(table) = editor.existing::<LinkTable<R>>() else { return };
        while replaces && table.unlink(table.list(Side::Source, onto.id()).first).is_some() {}
        if !R::MANY_TARGETS && table.mask(Side::Source).contains(onto.id()) {
            return;
        }
        for target in Vec::from_iter(table.related(Side::Source, from.id())) {
            let Some(old) = table.find([from, target]) else { continue };
            let data = table.row(old).data.clone();
            if table.link([onto, target], data).is_ok()
                && let Some(new) = table.find([onto, target])
            {
                // The view's links lie last.
                if from.is_view() == onto.is_view() {
                    table.move_before(Side::Target, new, old);
                }
                table.unlink(old);
            }
        }
    }

    fn move_links_to(&self, editor: &mut Editor<'_>, [from, to]: [Entity; 2]) {
        let Some(table) = editor.existing::<LinkTable<R>>() else { return };
        for source in Vec::from_iter(table.related(Side::Target, from.id())) {
            let Some(old) = table.find([source, from]) else { continue };
            let data = table.row(old).data.clone();
            if table.link([source, to], data).is_ok() {
                let new = table.find([source, to]).filter(|_| R::MANY_TARGETS);
                new.into_iter().for_each(|new| table.move_before(Side::Source, new, old));
                table.unlink_ends([source, from]);
            }
        }
    }

    fn copy(&self, editor: &mut Editor<'_>, copies: &Copies<'_>) -> Result<(), RelationError> {
        let Some((table, entities)) = editor.beside_pinned::<LinkTable<R>, EntitiesRes>() else {
            return Ok(());
        };
        let mapping = LazyCell::new(|| {
            let declared = entities.registry.facts_of(&self.id());
            declared
                .and_then(|it| it.map_handles)
                .or_else(R::mapping)
                .or_else(LinkedMapping::find::<R>)
        });
        let copy_of = |data: &R, nth: usize| {
            let mut data = data.clone();
            if size_of::<R>() > 0
                && let Some(mapping) = *mapping
            {
                mapping(&mut data, &mut |entity| copies.counterpart(entity, nth));
            }
            data
        };
        let mut links = Vec::new();
        for (position, original) in copies.originals.iter().enumerate() {
            let own = table.related(Side::Source, original.id()).with_data();
            links.extend(own.map(|(target, data)| (target, data.clone())));
            for (target, data) in links.drain(..) {
                let inside = (copies.position)(target).map(|position| copies.of(position));
                for (nth, &copy) in copies.of(position).iter().enumerate() {
                    let ends = [copy, inside.map_or(target, |targets| targets[nth])];
                    let is_overridden = match R::MANY_TARGETS {
                        true => table.find(ends).is_some(),
                        false => table.mask(Side::Source).contains(copy.id()),
                    };
                    if !is_overridden {
                        table.link(ends, copy_of(&data, nth))?;
                    }
                }
            }
        }
        table.order_copies(copies);
        Ok(())
    }

    fn follow_moves(&self, editor: &mut Editor<'_>, moved: &[[Entity; 2]]) {
        editor.existing().into_iter().for_each(|it: &mut LinkTable<R>| it.follow_moves(moved));
    }

    fn lost_links(
        &self,
        editor: &mut Editor<'_>,
        image: &dyn Any,
        sources: &BitSet,
        will_live: WillLive<'_>,
    ) -> LinkList {
        let Some(image) = image.downcast_ref() else { return LinkList::new() };
        let (table, entities) = editor.table::<R>();
        let will_live = |entity| will_live(&|it| entities.is_alive(it), entity);
        table.misfits(image, sources, &will_live).into_iter().collect()
    }

    #[cfg(feature = "save")]
    fn sources(&self, world: &shred::World) -> BitSet {
        let table = world.try_fetch::<LinkTable<R>>();
        table.map(|it| it.mask(Side::Source).clone()).unwrap_or_default()
    }

    #[cfg(feature = "save")]
    fn show_links(
        &self,
        world: &shred::World,
        entity: Entity,
        is_source: bool,
        positions: std::ops::Range<usize>,
        visit: &mut dyn FnMut(Entity, &dyn Any),
    ) -> usize {
        let Some(table) = world.try_fetch::<LinkTable<R>>() else { return 0 };
        let side = if is_source { Side::Source } else { Side::Target };
        let links = table.related(side, entity.id()).with_data();
        links.take(positions.end).skip(positions.start).for_each(|(end, data)| visit(end, data));
        table.list(side, entity.id()).len as usize
    }

    #[cfg(feature = "save")]
    fn is_of_view(&self, world: &shred::World) -> bool {
        world.try_fetch::<LinkTable<R>>().is_some_and(|table| table.serves_only_view())
    }

    #[cfg(feature = "save")]
    fn room(&self, editor: &mut Editor<'_>) -> usize {
        editor.table::<R>().0.room()
    }
}

impl Editor<'_> {
    /// The links of `R`, which are registered if need be, and the entities.
    #[inline]
    pub(crate) fn table<R: Relation>(&mut self) -> (&mut LinkTable<R>, &mut EntitiesRes) {
        let found = self.beside_pinned::<LinkTable<R>, _>();
        if !found.is_some_and(|(table, entities)| table.is_between(entities)) {
            self.register_relation::<R>();
        }
        self.beside_pinned().expect("it has been registered")
    }

    /// None if the entity is not alive.
    pub(crate) fn ancestors<R: Relation>(&mut self, entity: Entity) -> Vec<Entity> {
        let (table, entities) = self.table::<R>();
        let index = if entities.is_alive(entity) { entity.id() } else { NONE };
        table.reach(Side::Source, index).collect()
    }

    #[cold]
    fn register_relation<R: Relation>(&mut self) {
        let (registry, mut table) = (&mut self.entities().registry, LinkTable::<R>::default());
        table.listing = registry.enrol_relation(LinkTable::<R>::TYPE);
        registry.enrol_subject(LinkTable::<R>::subject());
        table.world = Arc::downgrade(&registry.reminders);
        self.world().insert(table);
    }
}
