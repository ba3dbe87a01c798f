//! Everything that is drawn. It is a read-only schedule, so it cannot change the game, and it is the same for the host
//! and for a guest.

mod art;
pub mod camera;
mod effects;
mod ground;
pub mod hud;
pub mod paint;
mod sprites;

use turnstile_ecs::{ReadOnlySchedule, prelude::*, read_only};

use crate::Outcome;

pub fn build(world: &mut World) -> Outcome<ReadOnlySchedule> {
    world.observe(sprites::dress);
    let animate =
        (effects::show_events, sprites::follow_health, sprites::follow_guns, camera::follow_hero);
    let draw = (
        ground::draw,
        ground::draw_lights,
        sprites::draw,
        effects::draw,
        hud::draw_darkness,
        hud::draw_compass,
        hud::draw_night,
        hud::draw_hero,
    );
    // macroquad draws from the main thread only, and in the order of the calls.
    let systems = (read_only(animate).chain(), read_only(draw).chain());
    let mut view =
        ReadOnlySchedule::builder().add(read_only(systems).chain().on_calling_thread()).build()?;
    view.setup(world);
    Ok(view)
}
