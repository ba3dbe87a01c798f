//! Shows the world to a probe after each system, and after each exclusive step.
//!
//! The systems are wrapped only for as long as that lasts, so other frames pay nothing for it.

use std::sync::Arc;

use shred::{ResourceId, World};
use turnstile_dispatcher::{
    MaybeSend, MaybeSync,
    internal::{Access, Flow, FrameWorld, Work},
};

use super::{
    Schedule,
    task::{Scheduled, WorkloadEnd},
};
use crate::{
    system::{HasParts, Keeper, Memo, Recording, custom::Part},
    world::editor::Editor,
};

/// A system, by its position in its plan and its name.
pub(crate) type Actor = (usize, Arc<str>);

pub(crate) trait Probe: MaybeSend + MaybeSync {
    /// The system still holds its tickets, for `written` among others.
    fn after_turn(&self, world: &World, system: &Actor, written: &[ResourceId], memos: &[Memo]);

    /// Without a system, it was observers, lazy updates or deferred deletions that had the world.
    fn after_exclusive_use(&self, world: &mut World, system: Option<&Actor>);
}

struct Probed {
    work: Box<dyn Scheduled>,
    probe: Arc<dyn Probe>,
    system: Actor,
    written: Vec<ResourceId>,
}

fn written(access: &Access) -> Vec<ResourceId> {
    access.written().map(|(id, _)| id).collect()
}

fn placeholder() -> Box<dyn Scheduled> {
    Box::<WorkloadEnd>::default()
}

impl Probed {
    fn end_turn(&mut self, world: &World) {
        let (mut memos, uncovered) = (Vec::new(), &mut Vec::new());
        let recording = Recording { world, keeper: Keeper::Snapshot, memos: &mut memos, uncovered };
        <dyn HasParts>::record(&mut *self.work, recording);
        self.probe.after_turn(world, &self.system, &self.written, &memos);
    }

    fn exclusively(&mut self, world: &mut World, act: impl FnOnce(&mut dyn Scheduled, &mut World)) {
        self.probe.after_exclusive_use(world, None);
        act(&mut *self.work, world);
        self.probe.after_exclusive_use(world, Some(&self.system));
    }
}

impl Work for Probed {
    fn setup(&mut self, world: &mut World) {
        self.work.setup(world);
    }

    fn ask(&mut self, access: &mut Access) {
        self.work.ask(access);
        self.written = written(access);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        let flow = self.work.run(world);
        if flow == Flow::Continue {
            self.end_turn(world.get());
        }
        flow
    }
}

impl HasParts for Probed {
    fn parts(&mut self, visit: &mut dyn FnMut(Part<'_>)) {
        self.work.parts(visit);
    }

    fn apply(&mut self, editor: &mut Editor<'_>) {
        self.exclusively(editor.world(), |work, world| work.apply(&mut Editor::new(world)));
    }

    fn publish(&mut self, world: &mut World) {
        self.exclusively(world, |work, world| work.publish(world));
    }
}

impl Scheduled for Probed {
    fn run_exclusively(&mut self, world: &mut World) {
        self.exclusively(world, |work, world| work.run_exclusively(world));
    }

    fn run_on_calling_thread(&mut self, world: &World) {
        self.work.run_on_calling_thread(world);
        self.end_turn(world);
    }

    fn take_probed_work(&mut self) -> Option<Box<dyn Scheduled>> {
        Some(std::mem::replace(&mut self.work, placeholder()))
    }
}

impl Schedule {
    /// In place of any that it had.
    pub(crate) fn set_probe(&mut self, probe: Option<Arc<dyn Probe>>) {
        for &(position, _) in &self.stable_names {
            let step = &self.plan.steps()[position];
            let (system, written) = ((position, step.name().into()), written(step.access()));
            let task = self.plan.work_mut(position);
            let mut work = std::mem::replace(&mut task.work, placeholder());
            let work = work.take_probed_work().unwrap_or(work);
            task.work = match probe.clone() {
                Some(probe) => Box::new(Probed { work, probe, system, written }),
                None => work,
            };
        }
        self.probe = probe;
    }
}
