//! How types join the simulation, which is what snapshots and saves hold.

mod built_in;
#[cfg(feature = "save")]
mod checksum;
pub(crate) mod comparison;
mod derived;
#[cfg(feature = "save")]
mod hashing;
mod roles;
#[cfg(feature = "save")]
mod saved;

pub use self::derived::{Attributes, meet_attached};
pub(crate) use self::{
    built_in::declare_built_ins,
    derived::meet_resources,
    roles::{declare_event, declare_local, declare_relation, declare_resource},
};
#[cfg(feature = "save")]
pub(crate) use self::{checksum::checksum, derived::ambiguity};
pub use crate::storage::declaration::{AsEvent, AsLocal, AsRelation, AsResource};

pub(crate) fn disable_hooks(world: &mut shred::World) {
    use crate::world::{
        editor::Editor,
        registry::{Facts, TypeNumber, Upkeep},
    };

    let mut editor = Editor::new(world);
    editor.adopt_strangers();
    editor.entities().registry.is_hookless = true;
    for number in (0..editor.entities().registry.len()).map(TypeNumber) {
        let registry = &mut editor.entities().registry;
        registry.set_facts(number, Facts::clone(&registry.facts(number)));
        if let Some(component) = registry.component(number) {
            component.upkeep(&mut editor, Upkeep::Redeclared);
        }
    }
}
