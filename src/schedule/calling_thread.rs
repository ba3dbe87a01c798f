//! Keeps a system on the thread that runs the schedule.
//!
//! Its step is a checkpoint. Whichever thread reaches it only halts the planner, and the stage then
//! runs the system itself. That is no exclusive step: no command applies, and no index goes back.

use shred::World;
use turnstile_dispatcher::internal::{Access, Flow, FrameWorld, Work};

use super::task::{Reporter, Scheduled};
use crate::system::Callback;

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

impl Scheduled for OnCallingThread {
    fn notify(&mut self, callback: &mut Callback<'_, '_>) {
        self.0.notify(callback);
    }

    fn report_to(&mut self, reporter: Reporter) {
        self.0.report_to(reporter);
    }

    fn run_on_calling_thread(&mut self, world: &World) {
        self.0.run(world.into());
    }
}
