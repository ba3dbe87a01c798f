//! Components, systems and the loop are written as for specs. All that is new is a declaration of each
//! type, and a call or two after `maintain`.

mod gpu;
mod inspect;
mod net;
mod scene;

use specs::prelude::*;

fn frame(dispatcher: &mut Dispatcher, world: &mut World) {
    dispatcher.dispatch(world);
    world.maintain();
}
