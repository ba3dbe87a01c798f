//! The state in which a schedule has each world begin.

use shred::World;
use turnstile_dispatcher::{MaybeSend, internal::short_name};

use super::{IntoSystems, Systems};
use crate::{
    event::observe::{State, States, enter_first_state, subject_of_state},
    system::{Unordered, commands::Commands},
    world::{editor::Editor, registry::Subject},
};

pub(super) trait FirstState: MaybeSend {
    /// For the end of the Startup stage.
    fn system(&self) -> Systems;

    /// Has the world enter it at the next exclusive step, unless it is in a state of this type.
    fn enter(&self, world: &mut World);

    fn subject(&self) -> Subject;
}

impl<S: States> FirstState for S {
    fn system(&self) -> Systems {
        let first = self.clone();
        let enter = move |mut commands: Commands<'_>, _: Unordered| {
            let first = first.clone();
            commands.run(move |world| enter_first_state(&mut Editor::new(world), first));
        };
        enter.label(format!("first {}", short_name(std::any::type_name::<S>())))
    }

    fn enter(&self, world: &mut World) {
        if !world.has_value::<State<S>>() {
            enter_first_state(&mut Editor::new(world), self.clone());
        }
    }

    fn subject(&self) -> Subject {
        subject_of_state::<S>()
    }
}
