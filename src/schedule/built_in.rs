//! The types of time and of conditions, which a world covers without being told.

use shred::World;

use super::{Time, time::TimeRecord};
use crate::{
    system::local_id,
    world::{
        declare::{declare_local, declare_resource},
        editor::Editor,
    },
};

/// It waits until something asks what is covered, so other worlds pay nothing for it.
pub(crate) fn declare_time_and_conditions(world: &mut World) {
    if Editor::new(world).entities().registry.facts_of(&local_id::<TimeRecord>()).is_some() {
        return;
    }
    // The schedules' records hold it.
    declare_resource::<Time>(world, |it| it.outside_simulation());
    declare_local::<TimeRecord>(world, |it| it.rewound());
    #[cfg(feature = "save")]
    {
        use super::condition::{LatestLook, SavedValue};
        declare_local::<TimeRecord>(world, |it| it.saved("turnstile::Time"));
        declare_local::<LatestLook>(world, |it| it.saved("turnstile::every"));
        declare_local::<SavedValue>(world, |it| it.saved("turnstile::resource_changed"));
    }
}
