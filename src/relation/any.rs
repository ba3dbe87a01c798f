//! An entity's links in every relation at once.

use shred::World;

use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    world::{
        editor::Editor,
        registry::{Coverage, LinkList},
    },
};

/// The simulation's links from or to these entities, in any relation, each as its source and its target.
///
/// They are in ascending order, and a pair comes once however many relations join it. A dead entity has none.
pub fn links_of(world: &mut World, entities: &[Entity]) -> Vec<[Entity; 2]> {
    let (mut editor, mut links) = (Editor::new(world), LinkList::new());
    let living = editor.entities();
    let entities = Vec::from_iter(entities.iter().copied().filter(|&it| living.is_alive(it)));
    for relation in editor.entities().registry.relations.clone() {
        let facts = editor.entities().registry.facts_of(&relation.id());
        if facts.is_none_or(|it| !matches!(it.coverage, Coverage::Outside)) {
            relation.list_links_to(&mut editor, &entities, &mut links);
            relation.list_links_from(&mut editor, &entities, &mut links);
        }
    }
    links.retain(|[source, _]| !source.is_view());
    links.sort_unstable();
    links.dedup();
    links
}

/// Puts `to` in the place of `from` in each of that one's links, in every relation. They keep their data
/// and their order.
///
/// A link stays with `from` if the relation would refuse it, or allows one target and `to` has that already.
///
/// ```
/// # use turnstile_ecs::{prelude::*, relation::{links_of, move_links}};
/// let mut world = World::new();
/// let [king, heir] = [(); 2].map(|()| world.spawn(()));
/// let crown = world.spawn(Link(ChildOf, king));
/// move_links(&mut world, king, heir)?;
/// assert_eq!(links_of(&mut world, &[crown]), [[crown, heir]]);
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
pub fn move_links(world: &mut World, from: Entity, to: Entity) -> Result<(), WrongGeneration> {
    let mut editor = Editor::new(world);
    [from, to].into_iter().try_for_each(|it| editor.entities().check(it, "move_links"))?;
    for relation in editor.entities().registry.relations.clone().into_iter().filter(|_| from != to)
    {
        relation.move_links_from(&mut editor, [from, to], false);
        relation.move_links_to(&mut editor, [from, to]);
    }
    Ok(())
}
