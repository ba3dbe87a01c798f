//! Keeps a system on the thread that runs the schedule.
//!
//! Its step is a checkpoint. Whichever thread reaches it only halts the planner, and the stage then
//! runs the system itself. That is no exclusive step: no command applies, and no index goes back.

use shred::World;
use turnstile_dispatcher::internal::{Access, Flow, FrameWorld, Work};

use super::task::{Reporter, Scheduled};
use crate::system::{
    HasParts,
    custom::{Part, Uses},
};

pub(super) struct OnCallingThread(pub(super) Box<dyn Scheduled>);

impl Work for OnCallingThread {
    fn setup(&mut self, world: &mut World) {
        self.0.setup(world);
    }

    fn ask(&mut self, access: &mut Access) {
        self.0.ask(access);
    }

    fn run(&mut self, _: FrameWorld<'_>) -> Flow {
        Flow::Halt
    }
}

impl HasParts for OnCallingThread {
    fn parts(&mut self, visit: &mut dyn FnMut(Part<'_>)) {
        self.0.parts(visit);
    }
}

impl Scheduled for OnCallingThread {
    fn uses(&mut self) -> Uses {
        self.0.uses()
    }

    fn report_to(&mut self, reporter: Reporter) {
        self.0.report_to(reporter);
    }

    fn run_on_calling_thread(&mut self, world: &World) {
        self.0.run(world.into());
    }
}
