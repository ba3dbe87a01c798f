//! Links and children as parts of a bundle.

use std::any::{TypeId, type_name};

use turnstile_storages::internal::HeldPanic;

use super::{ChildOf, Relation, Side};
use crate::{
    entity::{ViewOnly, error::RelationError, handle::Entity},
    world::{
        edit::{Bundle, Parts},
        editor::Editor,
        registry::OnDelete,
    },
};

/// A bundle that links its entity to a target, with this data.
///
/// If the link is refused, the rest of the bundle still goes in, and a [`CommandError`](crate::event::CommandError) tells of it.
/// But where sources [go with their target](OnDelete::DeleteSources), an entity that is spawned for a
/// dead target is deleted, and so is one that a command links to a target that an earlier command of the
/// same step has deleted.
///
/// Removing the bundle takes all the entity's links of that relation, and gives the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link<R>(pub R, pub Entity);

/// A bundle that spawns a child of its entity for each item, in order.
///
/// Each item is a bundle, and so can have children itself. For children of several types, use several.
/// Removing the bundle does nothing, and gives nothing.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hull;
/// # #[derive(Component)] struct Wheel(u8);
/// # #[derive(Component)] struct Turret;
/// # #[derive(Component)] struct Barrel;
/// let mut world = World::new();
/// let tank = world.spawn((
///     Hull,
///     Children((0..6).map(Wheel)),
///     Children([(Turret, Children([Barrel]))]),
/// ));
/// assert_eq!(world.links::<ChildOf>().sources(tank).len(), 7);
/// assert_eq!(world.links::<ChildOf>().descendants(tank).count(), 8);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Children<I>(pub I);

macro_rules! own_parts {
    ($([$($generics:tt)*] $bundle:ty;)*) => {$(
        impl<$($generics)*> Bundle for $bundle {
            type Parts = Self;

            #[inline(always)]
            fn into_parts(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_parts(parts: Self) -> Self {
                parts
            }
        }
    )*};
}

own_parts! {
    [R: Relation] Link<R>;
    [I: IntoIterator<Item: Bundle> + 'static] Children<I>;
}

// SAFETY: it borrows nothing.
unsafe impl<R: Relation> Parts for Link<R> {
    type Fillers<'a> = ();

    #[inline(always)]
    fn find_link(&self, is_sought: &impl Fn(TypeId) -> bool) -> Option<&'static str> {
        (!R::MANY_TARGETS && is_sought(TypeId::of::<R>())).then(type_name::<R>)
    }

    #[inline(always)]
    fn count_links(&self, relation: TypeId) -> usize {
        usize::from(relation == TypeId::of::<R>())
    }

    #[inline]
    fn insert(self, entity: Entity, editor: &mut Editor<'_>) {
        let (table, entities) = editor.table::<R>();
        if let Err(refusal) = table.link_if_alive(entities, [entity, self.1], self.0) {
            if R::ON_DELETE == OnDelete::DeleteSources && refusal == RelationError::Dead(self.1) {
                editor.follow_dead_target(entity, self.1);
            }
            editor.report(entity, "link", type_name::<R>(), Some(refusal));
        }
    }

    fn remove(entity: Entity, editor: &mut Editor<'_>) -> Option<Self> {
        let (table, _) = editor.table::<R>();
        let take_first = || {
            let target = table.related(Side::Source, entity.id()).next()?;
            Some(Self(table.unlink_ends([entity, target])?, target))
        };
        std::iter::from_fn(take_first).reduce(|first, _| first)
    }
}

// SAFETY: it borrows nothing.
unsafe impl<I: IntoIterator<Item: Bundle> + 'static> Parts for Children<I> {
    type Fillers<'a> = ();

    fn insert(self, parent: Entity, editor: &mut Editor<'_>) {
        // The work that is pending for the parent has to wait for the rest of its bundle.
        let (pending, mut panic) = (editor.pending.take(), HeldPanic::default());
        let side = parent.is_view().then_some(ViewOnly);
        let mut children = panic.catch(|| self.0.into_iter());
        while let Some(child) = panic.catch(|| children.as_mut()?.next()).flatten() {
            panic.catch(|| editor.spawn((Link(ChildOf, parent), (side, child.into_parts()))));
        }
        editor.pending = pending;
        editor.owe_panic(panic);
    }

    fn remove(_: Entity, _: &mut Editor<'_>) -> Option<Self> {
        None
    }
}

impl Editor<'_> {
    /// Has a source go once its bundle is in, as it would have if its link had come a moment sooner.
    /// An old entity stays if the target is long dead, since that is a mistake.
    #[cold]
    fn follow_dead_target(&mut self, source: Entity, target: Entity) {
        let has_just_gone = self.has_commanded_deletions
            && self.entities().registry.deletions.commanded.contains(target);
        if self.is_spawning || has_just_gone {
            self.pending.get_or_insert_default().requirements.push((source, |editor, source| {
                if editor.entities().is_alive(source) {
                    editor.delete_or_report(vec![source]);
                    if editor.has_commanded_deletions {
                        editor.entities().registry.deletions.commanded.add(&[source]);
                    }
                }
            }));
        }
    }
}
