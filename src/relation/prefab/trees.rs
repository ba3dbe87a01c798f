//! Copies of an entity or a tree, made a column at a time.

use std::{error::Error, fmt, ops::Range, sync::Arc};

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::{HeldPanic, MAX_INDICES};

use crate::{
    entity::{Kind, error::RelationError, handle::Entity},
    world::{
        edit::Parts,
        editor::Editor,
        registry::{Cloning, ComponentType, Copies, Coverage, Facts, Members, Upkeep},
    },
};

/// Why an entity was not cloned. Nothing has changed.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloneError {
    /// The original is not alive.
    Dead(Entity),
    /// The original, or one of its descendants, has a component that is not known to be `Clone`.
    #[non_exhaustive]
    NotCloneable {
        /// Who has it.
        entity: Entity,
        /// The type name of the component.
        component: &'static str,
    },
    /// Such a component has an `Entity` in a type that lacks [`MapEntities`](crate::MapEntities), so a
    /// copy could be left naming the originals.
    #[non_exhaustive]
    HiddenHandles {
        /// Who has it.
        entity: Entity,
        /// The type name of the component.
        component: &'static str,
        /// The field in which that type lies.
        field: &'static str,
    },
    /// A copy could not get one of its original's links.
    Link(RelationError),
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for CloneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for CloneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead(entity) => write!(
                f,
                "cannot clone {entity:?}: it is not alive. Check `is_alive` before using a handle \
                 that was kept"
            ),
            Self::NotCloneable { entity, component } => write!(
                f,
                "cannot clone {entity:?}: its `{0}` is not known to be `Clone`. Derive `Clone` beside \
                 `Component`, or call `world.declare::<{0}>(|it| it.cloneable())`. To leave it out, \
                 use `#[turnstile(left_out_of_clones)]`",
                short_name(component)
            ),
            Self::HiddenHandles { entity, component, field } => write!(
                f,
                "cannot clone {entity:?}: the field `{field}` of its `{0}` has an `Entity` that a copy \
                 cannot reach. Add `#[derive(MapEntities)]` to the type that holds it, or implement \
                 `MapEntities` for `{0}`",
                short_name(component)
            ),
            Self::Link(cause) => write!(f, "cannot give a copy the links of its original: {cause}"),
        }
    }
}

impl Error for CloneError {}

/// How much is cloned.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Entity,
    Tree,
}

/// What is to be copied. The root comes first.
#[derive(Default)]
struct Blueprint {
    originals: Vec<Entity>,
    /// Of each original, its kind and its part of `components`.
    shapes: Vec<(Kind, Range<usize>)>,
    components: Vec<(&'static dyn ComponentType, Arc<Facts>)>,
}

impl Editor<'_> {
    /// Makes a copy for each of `overrides`, and returns their roots. `reserved` is the handle of the
    /// only root, if that has been given out.
    pub(crate) fn instantiate<P: Parts>(
        &mut self,
        (root, extent): (Entity, Extent),
        reserved: Option<Entity>,
        mut overrides: impl Iterator<Item = P>,
    ) -> Result<Vec<Entity>, CloneError> {
        let mut overridden = Members::new();
        P::list(&mut overridden, 0);
        let mut blueprint = self.draw_blueprint(root, extent, &overridden)?;
        if root.is_view() || P::IS_VIEW {
            blueprint.shapes.iter_mut().for_each(|(kind, _)| *kind = Kind::VIEW);
        }
        let spawn_roots = |editor: &mut Editor<'_>, roots: &mut Vec<Entity>| match reserved {
            Some(entity) => {
                editor.entities().commit(entity);
                roots.push(entity);
                if let Some(parts) = overrides.next() {
                    editor.check_bundle(&parts);
                    editor.begin_to_equip(entity, parts);
                }
            }
            None => {
                roots.reserve(overrides.size_hint().0.min(MAX_INDICES));
                editor.spawn_each(Some(blueprint.shapes[0].0), overrides, |root| roots.push(root));
            }
        };
        let (mut copies, mut panic) = (Vec::new(), HeldPanic::default());
        let roots = panic.catch(|| {
            spawn_roots(self, &mut copies);
            self.build(&blueprint, &mut copies)
        });
        if !matches!(roots, Some(Ok(_))) {
            // No half-made copy stays, and nothing is required of one.
            self.pending = None;
            panic.catch(|| self.delete(&copies).conclude());
        }
        panic.catch(|| self.finish_pending());
        panic.resume();
        copies.truncate(roots.unwrap_or(Ok(0)).map_err(CloneError::Link)?);
        Ok(copies)
    }

    fn draw_blueprint(
        &mut self,
        root: Entity,
        extent: Extent,
        overridden: &Members,
    ) -> Result<Blueprint, CloneError> {
        self.entities().check(root, "clone").map_err(|_| CloneError::Dead(root))?;
        self.adopt_strangers();
        let mut originals = if extent == Extent::Tree { self.tree(root) } else { vec![root] };
        // What the view has hung on a simulated entity is no part of it.
        originals.retain(|it| it.is_view() == root.is_view());
        let (mut blueprint, mut storages) = (Blueprint::default(), Vec::new());
        for &entity in &originals {
            let (start, given) =
                (blueprint.components.len(), (entity == root).then_some(overridden));
            let mut set = given.cloned().unwrap_or_default();
            self.list_storages_of(entity, &mut storages);
            for &number in &storages {
                let Some(component) = self.entities().registry.component(number) else { continue };
                let id = component.id();
                if set.iter().any(|(known, _)| *known == id)
                    || !component.upkeep(self, Upkeep::Has(entity.id()))
                {
                    continue;
                }
                let facts = self.entities().registry.facts(number);
                if let (Cloning::By(_), Some(field)) = (facts.cloning, facts.unmapped_field) {
                    let component = component.rust_name();
                    return Err(CloneError::HiddenHandles { entity, component, field });
                }
                match facts.cloning {
                    // A restore does not bring those back, so they must not decide any handle.
                    Cloning::By(_) if matches!(facts.coverage, Coverage::Outside) => {}
                    Cloning::By(_) => set.push((id, component.rust_name())),
                    Cloning::LeftOut => continue,
                    Cloning::Refused => {
                        let component = component.rust_name();
                        return Err(CloneError::NotCloneable { entity, component });
                    }
                }
                blueprint.components.push((component, facts));
            }
            // Hooks run in this order, which must not depend on which type was met first.
            blueprint.components[start..]
                .sort_by_cached_key(|(component, _)| component.rust_name());
            blueprint
                .shapes
                .push((self.entities().kind_of_set(set), start..blueprint.components.len()));
        }
        Ok(Blueprint { originals, ..blueprint })
    }

    /// Adds the other nodes to `copies`, which has the roots, and fills all. Returns how many roots
    /// there are.
    fn build(
        &mut self,
        blueprint: &Blueprint,
        copies: &mut Vec<Entity>,
    ) -> Result<usize, RelationError> {
        let (Blueprint { originals, shapes, components }, count) = (blueprint, copies.len());
        for &(kind, _) in &shapes[1..] {
            self.spawn_each(Some(kind), std::iter::repeat_n((), count), |copy| copies.push(copy));
        }
        let positions: FxHashMap<_, _> = originals.iter().copied().zip(0..).collect();
        let copies = Copies { originals, position: &|it| positions.get(&it).copied(), copies };
        for (position, (_, own)) in shapes.iter().enumerate().filter(|_| count > 0) {
            for (component, facts) in &components[own.clone()] {
                if let Cloning::By(copy) = facts.cloning {
                    copy(self, &copies, position, facts.map_handles, *component);
                }
            }
        }
        for relation in self.entities().registry.relations.clone() {
            relation.copy(self, &copies)?;
        }
        Ok(count)
    }
}
