//! What a system reads and writes, given as names.

use std::fmt;

use shred::{ResourceId, World};
use turnstile_dispatcher::internal::{Access, Slot};

use super::{ReflectError, TypeRole, named::Named, names};
use crate::entity::fetch_entities;

/// The types that a [system](Self::system) reads and writes by name. Writing allows reading too.
///
/// ```
/// # use turnstile_ecs::{NamedAccess, ReflectError, Reflection, prelude::*};
/// let cool = NamedAccess::new(&["fire:Wet"], &["fire:Heat"])?.system(|view: Reflection| {
///     for (heat, _) in (&mut view.write("fire:Heat")?, &view.read("fire:Wet")?).join() {
///         heat.0 = 0.into();
///     }
///     Ok::<(), ReflectError>(())
/// });
/// let mut schedule = Schedule::builder().add(Stage::Update, cool.label("cool")).build()?;
///
/// let mut world = World::new();
/// world.define_component("fire:Heat", 20)?;
/// world.define_component("fire:Wet", ())?;
/// schedule.run(&mut world)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct NamedAccess(Vec<Grant>);

#[derive(Clone)]
struct Grant {
    id: ResourceId,
    slot: Slot,
    writes: bool,
}

impl NamedAccess {
    /// For run-time types alone. It needs no world, so they may be defined later.
    pub fn new(reads: &[&str], writes: &[&str]) -> Result<Self, ReflectError> {
        Self::collect(reads, writes, |name| {
            names::intern(name).map(|component| vec![(component.id(), component.rust_name())])
        })
    }

    /// For the components, run-time or not, and the resources that have these names in `world`. It
    /// serves any world in which they name the same types.
    pub fn in_world(world: &World, reads: &[&str], writes: &[&str]) -> Result<Self, ReflectError> {
        let (registry, roles) =
            (&fetch_entities(world).registry, [TypeRole::Component, TypeRole::Resource]);
        registry.meet_resources(world);
        Self::collect(reads, writes, |name| {
            let found = roles.iter().filter_map(|&role| Named::try_find(registry, role, name));
            let found: Vec<_> = found.map(|it| (it.subject.id, it.subject.rust_name)).collect();
            if found.is_empty() { Err(Named::unknown(registry, &roles, name)) } else { Ok(found) }
        })
    }

    fn collect(
        reads: &[&str],
        writes: &[&str],
        resolve: impl Fn(&str) -> Result<Vec<(ResourceId, &'static str)>, ReflectError>,
    ) -> Result<Self, ReflectError> {
        let mut access = Self::default();
        // Writes come first, so that they stand where a name is in both lists.
        for (names, writes) in [(writes, true), (reads, false)] {
            for name in names {
                for (id, rust_name) in resolve(name)? {
                    if !access.allows(&id, false) {
                        access.0.push(Grant {
                            slot: Slot::named(id.clone(), rust_name),
                            id,
                            writes,
                        });
                    }
                }
            }
        }
        Ok(access)
    }

    pub(super) fn allows(&self, id: &ResourceId, is_write: bool) -> bool {
        self.0.iter().any(|grant| grant.id == *id && (grant.writes || !is_write))
    }

    pub(crate) fn declare(&self, access: &mut Access) {
        for &Grant { slot, writes, .. } in &self.0 {
            if writes { access.write(slot) } else { access.read(slot) }
        }
    }
}

impl fmt::Debug for NamedAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |writes| {
            Vec::from_iter(self.0.iter().filter(|it| it.writes == writes).map(|it| it.slot.name()))
        };
        f.debug_struct("NamedAccess")
            .field("reads", &names(false))
            .field("writes", &names(true))
            .finish()
    }
}
