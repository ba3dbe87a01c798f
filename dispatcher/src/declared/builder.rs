//! Collects systems, and puts them in order.

use std::{any::type_name, fmt};

use rustc_hash::FxHashMap;
use shred::{RunNow, RunningTime, System};

use super::{
    BatchController, Dispatcher, SendDispatcher,
    batch::Batch,
    order::{Needs, Stages, shred_order, written_order},
    system::{AsWork, declared_access, run_declared, system_name},
};
use crate::{
    planner::Plan,
    steps::{Cause, Step, TwoStage, Work},
    tickets::{Access, distinct_names},
};

struct Entry<'a> {
    step: Step,
    work: Box<dyn Work + Send + 'a>,
    needs: Needs,
}

/// Where a builder keeps a system.
enum Listed {
    Entry(usize),
    ThreadLocal(usize),
}

/// Builds a [`Dispatcher`].
///
/// Systems that conflict run in the order that specs would give them, which is not always the order
/// in which they were added. See [`in_written_order`](Self::in_written_order).
///
/// ```
/// # use shred::{System, World, Write};
/// # use turnstile_dispatcher::DispatcherBuilder;
/// struct Add(u32);
///
/// impl<'a> System<'a> for Add {
///     type SystemData = Write<'a, u32>;
///
///     fn run(&mut self, mut total: Self::SystemData) {
///         *total = *total * 10 + self.0;
///     }
/// }
///
/// let mut world = World::empty();
/// let mut dispatcher =
///     DispatcherBuilder::new().with(Add(4), "first", &[]).with(Add(2), "second", &["first"]).build();
/// dispatcher.setup(&mut world);
/// dispatcher.dispatch(&world);
/// assert_eq!(*world.fetch::<u32>(), 42);
/// ```
#[derive(Default)]
pub struct DispatcherBuilder<'a, 'b> {
    entries: Vec<Entry<'a>>,
    positions: FxHashMap<String, usize>,
    barriers: usize,
    keeps_written_order: bool,
    thread_local: Vec<(Step, Box<dyn Work + 'b>)>,
    /// The systems that were given no name, and the full names of their types.
    unnamed: Vec<(Listed, &'static str)>,
    #[cfg(feature = "parallel")]
    pool: Option<std::sync::Arc<rayon::ThreadPool>>,
}

impl<'a, 'b> DispatcherBuilder<'a, 'b> {
    /// A builder with no systems.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether no system has been added under a name.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// How many systems have been added under a name.
    pub fn num_systems(&self) -> usize {
        self.positions.len()
    }

    /// Whether a system has this name.
    pub fn has_system(&self, system: &str) -> bool {
        self.positions.contains_key(system)
    }

    /// The same as [`has_system`](Self::has_system).
    pub fn contains(&self, name: &str) -> bool {
        self.has_system(name)
    }

    /// Adds a system that runs after those named in `dep`. The name may be empty.
    ///
    /// # Panics
    ///
    /// If the name is taken, if a dependency has not been added yet, or if the system asks twice for
    /// data that it writes.
    #[track_caller]
    pub fn with<T>(mut self, system: T, name: &str, dep: &[&str]) -> Self
    where
        T: for<'c> System<'c> + Send + 'a,
    {
        self.add(system, name, dep);
        self
    }

    /// [`with`](Self::with), by reference.
    #[track_caller]
    pub fn add<T>(&mut self, system: T, name: &str, dep: &[&str])
    where
        T: for<'c> System<'c> + Send + 'a,
    {
        let step = Step::new(&system_name::<T>(name), declared_access(&system));
        self.push(
            step,
            system.running_time(),
            Box::new(AsWork(system, run_declared::<T>)),
            name,
            dep,
        );
        self.note_if_unnamed::<T>(name);
    }

    /// Adds a system made by `two_stage`. The dispatcher then keeps the written order, since shred's
    /// order rests on data that is known beforehand.
    ///
    /// # Panics
    ///
    /// If the name is taken, or if a dependency has not been added yet.
    #[track_caller]
    pub fn with_two_stage(
        mut self,
        system: impl TwoStage + Send + 'a,
        name: &str,
        dep: &[&str],
    ) -> Self {
        self.add_two_stage(system, name, dep);
        self
    }

    /// [`with_two_stage`](Self::with_two_stage), by reference.
    #[track_caller]
    pub fn add_two_stage(&mut self, system: impl TwoStage + Send + 'a, name: &str, dep: &[&str]) {
        let shown = if name.is_empty() { system.name() } else { name.to_owned() };
        let step = Step::new(&shown, system.widest_access()).two_stage();
        self.keeps_written_order = true;
        self.push(step, RunningTime::Average, Box::new(system), name, dep);
    }

    /// Adds a nested dispatcher, which `controller` may dispatch any number of times in a frame.
    ///
    /// # Panics
    ///
    /// As [`with`](Self::with) does, and if the nested builder has thread-local systems.
    #[track_caller]
    pub fn with_batch<T>(
        mut self,
        controller: T,
        dispatcher_builder: DispatcherBuilder<'a, 'b>,
        name: &str,
        dep: &[&str],
    ) -> Self
    where
        T: for<'c> BatchController<'a, 'b, 'c> + Send + 'a,
        'b: 'a,
    {
        self.add_batch(controller, dispatcher_builder, name, dep);
        self
    }

    /// [`with_batch`](Self::with_batch), by reference.
    #[track_caller]
    pub fn add_batch<T>(
        &mut self,
        controller: T,
        dispatcher_builder: DispatcherBuilder<'a, 'b>,
        name: &str,
        dep: &[&str],
    ) where
        T: for<'c> BatchController<'a, 'b, 'c> + Send + 'a,
        'b: 'a,
    {
        let shown = system_name::<T>(name);
        let Ok(inner) = dispatcher_builder.build().try_into_sendable() else {
            panic!(
                "batch `{shown}` holds a thread-local system, but a batch may run on any thread. Add \
                 that system to the outermost builder"
            );
        };
        self.keeps_written_order |= inner.cannot_list_data;
        let time = controller.running_time();
        let batch = Batch::new(controller, inner);
        self.push(Step::new(&shown, batch.access()), time, Box::new(batch), name, dep);
        self.note_if_unnamed::<T>(name);
    }

    /// Adds a system that runs on the dispatching thread, after all the others. It need not be `Send`.
    pub fn with_thread_local<T>(mut self, system: T) -> Self
    where
        T: for<'c> RunNow<'c> + 'b,
    {
        self.add_thread_local(system);
        self
    }

    /// [`with_thread_local`](Self::with_thread_local), by reference.
    pub fn add_thread_local<T>(&mut self, system: T)
    where
        T: for<'c> RunNow<'c> + 'b,
    {
        let step = Step::new(&system_name::<T>(""), Access::everything());
        self.unnamed.push((Listed::ThreadLocal(self.thread_local.len()), type_name::<T>()));
        let work = AsWork(system, |system: &mut T, world: &shred::World| system.run_now(world));
        self.thread_local.push((step, Box::new(work)));
    }

    /// Keeps the systems added later from starting until all those added so far have ended.
    pub fn with_barrier(mut self) -> Self {
        self.add_barrier();
        self
    }

    /// [`with_barrier`](Self::with_barrier), by reference.
    pub fn add_barrier(&mut self) {
        self.barriers += 1;
    }

    /// Runs every system inside `pool`. Without one, the dispatcher makes a pool of its own when it
    /// first runs, as in specs. Cheap frames then stay on the dispatching thread.
    ///
    /// A cheap frame is one of under 0.16 ms, unless a system has been seen to use rayon. If a system begins
    /// to use it in such a frame, its `par_join` goes to the dispatcher's pool, and a plain rayon
    /// iterator to the global one.
    #[cfg(feature = "parallel")]
    pub fn with_pool(mut self, pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        self.add_pool(pool);
        self
    }

    /// [`with_pool`](Self::with_pool), by reference.
    #[cfg(feature = "parallel")]
    pub fn add_pool(&mut self, pool: std::sync::Arc<rayon::ThreadPool>) {
        self.pool = Some(pool);
    }

    /// Makes conflicting systems run in the order in which they were added.
    pub fn in_written_order(mut self) -> Self {
        self.keeps_written_order = true;
        self
    }

    /// Prints the order of the systems, as `Debug` shows it.
    pub fn print_par_seq(&self) {
        println!("{self:#?}");
    }

    /// Builds the dispatcher. No thread is started.
    pub fn build(mut self) -> Dispatcher<'a, 'b> {
        self.tell_unnamed_apart();
        let stages = self.stages();
        let mut inner = SendDispatcher::empty();
        let mut entries: Vec<_> = self.entries.into_iter().map(Some).collect();
        let mut positions = vec![0; entries.len()];
        let mut barriers = 0;
        for (stage, groups) in stages.iter().enumerate() {
            inner.widest_stage = inner.widest_stage.max(groups.len());
            for (group, members) in groups.iter().enumerate() {
                for &added in members {
                    let mut entry = entries[added].take().expect("each system is listed once");
                    if std::mem::replace(&mut barriers, entry.needs.barriers_before)
                        != entry.needs.barriers_before
                    {
                        inner.plan.push_barrier();
                    }
                    for dependency in entry.needs.dependencies {
                        entry.step.wait_for(positions[dependency], Cause::Declared);
                    }
                    entry.step.stage_and_group =
                        (!self.keeps_written_order).then_some((stage, group));
                    positions[added] = inner.plan.push(entry.step, entry.work);
                }
            }
        }
        inner.cannot_list_data = inner.plan.has_two_stage() || inner.plan.access().is_everything();
        #[cfg(feature = "parallel")]
        inner.plan.set_pool(self.pool);
        let mut thread_local = Plan::default();
        self.thread_local.into_iter().for_each(|(step, work)| _ = thread_local.push(step, work));
        Dispatcher { inner, thread_local }
    }

    /// Call it when the system of type `T` has just been added.
    fn note_if_unnamed<T>(&mut self, name: &str) {
        if name.is_empty() {
            self.unnamed.push((Listed::Entry(self.entries.len() - 1), type_name::<T>()));
        }
    }

    fn tell_unnamed_apart(&mut self) {
        let type_names: Vec<_> = self.unnamed.iter().map(|(_, type_name)| *type_name).collect();
        for ((listed, _), name) in self.unnamed.iter().zip(distinct_names(&type_names)) {
            match *listed {
                Listed::Entry(position) => self.entries[position].step.rename(&name),
                Listed::ThreadLocal(position) => self.thread_local[position].0.rename(&name),
            }
        }
    }

    fn stages(&self) -> Stages {
        if self.keeps_written_order {
            written_order(self.entries.len())
        } else {
            shred_order(&Vec::from_iter(self.entries.iter().map(|entry| entry.needs.clone())))
        }
    }

    #[track_caller]
    fn push(
        &mut self,
        step: Step,
        time: RunningTime,
        work: Box<dyn Work + Send + 'a>,
        name: &str,
        dep: &[&str],
    ) {
        if let Some(clash) = step.access().clash(step.name()) {
            panic!("{clash}");
        }
        let mut dependencies = Vec::new();
        for &dependency in dep {
            let Some(&position) = self.positions.get(dependency) else {
                panic!(
                    "No such system registered (\"{dependency}\"), but `{}` depends on it. Check the \
                     spelling, and add it first",
                    step.name()
                );
            };
            dependencies.push(position);
        }
        if !name.is_empty() {
            assert!(
                !self.has_system(name),
                "Cannot insert multiple systems with the same name (\"{name}\"). Rename one, or \
                 leave its name empty"
            );
            self.positions.insert(name.to_owned(), self.entries.len());
        }
        let (reads, writes) = (step.access().ids(false), step.access().ids(true));
        let needs = Needs { reads, writes, dependencies, barriers_before: self.barriers, time };
        self.entries.push(Entry { step: step.expecting(time), work, needs });
    }
}

/// Lists the systems in their order, in shred's notation.
impl fmt::Debug for DispatcherBuilder<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seq![")?;
        for stage in self.stages() {
            writeln!(f, "\tpar![")?;
            for group in stage {
                writeln!(f, "\t\tseq![")?;
                for position in group {
                    let name = self.entries[position].step.name().replace([' ', '-', '/'], "_");
                    writeln!(f, "\t\t\t{name},")?;
                }
                writeln!(f, "\t\t],")?;
            }
            writeln!(f, "\t],")?;
        }
        writeln!(f, "]")
    }
}
