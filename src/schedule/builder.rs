//! Collects a schedule's systems, and makes a plan of them.

use std::{sync::Arc, time::Duration};

use shred::{Resource, World};
use turnstile_dispatcher::MaybeSend;

use super::{
    BuildError, IntoLabel, IntoStage, IntoSystems, Label, Plugin, Schedule, Stage, Systems,
    assembly::Assembly,
    conflicts,
    first_state::FirstState,
    links::Rule,
    names::name_systems,
    order::{add_waits, sort},
    outline::{Node, Outline},
    plugin_list::PluginList,
    plugin_tree::PluginTree,
    setup::Setup,
    stage_order::{Declaration, Side, StageName, StageOrder},
    timestep::Timestep,
};
use crate::{event::observe::States, world::registry::Groups};

/// Builds a [`Schedule`].
#[derive(Default)]
#[must_use = "call `build`"]
pub struct ScheduleBuilder {
    /// Each with the number of the plugin that added it.
    systems: Vec<(StageName, Systems, Option<usize>)>,
    /// What `with_state` adds behind all the others.
    first_states: Vec<Box<dyn FirstState>>,
    continues_frames: bool,
    stages: Vec<Declaration>,
    rules: Vec<Rule>,
    plugins: PluginList,
    setups: Vec<Setup>,
    timestep: Timestep,
    name: String,
    #[cfg(feature = "parallel")]
    pool: Option<Arc<rayon::ThreadPool>>,
}

impl ScheduleBuilder {
    /// Adds a system, a workload or a tuple of them to a stage.
    pub fn add<Marker>(self, stage: Stage, systems: impl IntoSystems<Marker>) -> Self {
        self.add_to(stage, systems)
    }

    /// [`add`](Self::add), for a stage that may be your own.
    pub fn add_to<M>(mut self, stage: impl IntoStage, systems: impl IntoSystems<M>) -> Self {
        self.systems.push((stage.into_stage(), systems.into_systems(), self.plugins.current));
        self
    }

    /// Adds a stage that runs just before `anchor`. See [`add_stage_after`](Self::add_stage_after).
    pub fn add_stage_before(self, stage: impl Label, anchor: impl IntoStage) -> Self {
        self.add_stage(stage.into_stage(), Side::Before, anchor.into_stage())
    }

    /// Adds a stage that runs just after `anchor`, and as often: beside [`Stage::Fixed`] in each
    /// fixed step, and beside [`Stage::Startup`] once on each world.
    ///
    /// Stages on the same side of one anchor run as they are written. Adding one again in the same
    /// place does nothing. The anchor and the systems may be added before this call or after it.
    ///
    /// A stage cannot be in two places. For a stage that runs once before a frame's fixed steps,
    /// go after `First`. For one that runs once after them, go before `Update`.
    ///
    /// For an `EventReader`, all the stages of a fixed step are one unit. A stage with systems costs
    /// what a built-in one does, since no system overlaps its end. An empty one costs nothing.
    ///
    /// ```rust
    /// use std::time::Duration;
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Label)]
    /// struct Collide;
    ///
    /// let mut schedule = Schedule::builder()
    ///     .with_fixed_step(Duration::from_millis(10))
    ///     .add_stage_after(Collide, Stage::Fixed)
    ///     .add(Stage::Fixed, |mut log: Write<String>| *log += "move ")
    ///     .add_to(Collide, |mut log: Write<String>| *log += "collide ")
    ///     .build()
    ///     .unwrap();
    ///
    /// let mut world = World::new();
    /// schedule.run_for(&mut world, Duration::from_millis(20)).unwrap();
    /// assert_eq!(*world.fetch::<String>(), "move collide move collide ");
    /// ```
    pub fn add_stage_after(self, stage: impl Label, anchor: impl IntoStage) -> Self {
        self.add_stage(stage.into_stage(), Side::After, anchor.into_stage())
    }

    fn add_stage(mut self, stage: StageName, side: Side, anchor: StageName) -> Self {
        self.stages.push(Declaration { stage, side, anchor });
        self
    }

    /// Adds what a plugin has, unless it has been added already.
    ///
    /// # Panics
    /// If the plugin returns another builder than it was given.
    #[track_caller]
    pub fn add_plugin<P: Plugin>(mut self, plugin: P) -> Self {
        let plugin = Arc::new(plugin);
        let Some(number) = self.plugins.begin(&plugin) else { return self };
        self = P::build(&plugin, self);
        assert!(
            self.plugins.end(number),
            "the plugin `{}` returned a new builder, so all that was added before is lost. Return \
             the one that it was given",
            P::name(&plugin)
        );
        self
    }

    /// Runs everything with the label `first` before everything with the label `second`, within each
    /// stage that has both. A system, a workload's name and a [`Plugin`] are labels too.
    ///
    /// Unless both are plugins, `build` refuses an order that the stages wholly contradict.
    ///
    /// No order passes through a label that a stage lacks. If `b` has nothing there, `order(a, b)` and
    /// `order(b, c)` leave `a` and `c` unordered in that stage.
    pub fn order<M, N>(mut self, first: impl IntoLabel<M>, second: impl IntoLabel<N>) -> Self {
        self.rules.push(Rule { labels: [first.into_key(), second.into_key()], is_order: true });
        self
    }

    /// Allows what has one label to conflict with what has the other, as
    /// [`ambiguous_with`](IntoSystems::ambiguous_with) does.
    pub fn allow_conflicts<M, N>(
        mut self,
        one: impl IntoLabel<M>,
        other: impl IntoLabel<N>,
    ) -> Self {
        self.rules.push(Rule { labels: [one.into_key(), other.into_key()], is_order: false });
        self
    }

    /// Calls `setup` once for each world, on the calling thread, before any system is set up there.
    /// Setups run as they are written. A plugin's runs once even if several schedules have the plugin.
    ///
    /// One that panics is not called again on that world, and the next frame goes on with the others.
    /// Replacing the world in one is a panic.
    ///
    /// If a later schedule's settings for a plugin may differ, its `run` returns `RunError::Setup`. A
    /// world that takes another's place is set up anew.
    pub fn on_setup(mut self, setup: impl Fn(&mut World) + MaybeSend + 'static) -> Self {
        let plugin = self.plugins.current.map(|number| &mut self.plugins.entries[number]);
        self.setups.push(Setup::new(setup, plugin));
        self
    }

    /// A [setup](Self::on_setup) that gives each world a clone of `resource`, unless it has one.
    pub fn with_resource<R: Resource + Clone + MaybeSend>(self, resource: R) -> Self {
        self.on_setup(move |world| _ = world.entry().or_insert_with(|| resource.clone()))
    }

    /// Has each world enter this [`State`](crate::State) at the end of its Startup stage, unless it
    /// is in one of that type by then. So does a world that loads a save from before there was this state.
    pub fn with_state<S: States>(mut self, first: S) -> Self {
        self.first_states.push(Box::new(first));
        self
    }

    /// Gives the schedule a stable name, which its [state](Schedule::state) carries.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the time that one run of [`Stage::Fixed`] stands for. The default is 1/60 s.
    pub fn with_fixed_step(mut self, step: Duration) -> Self {
        self.timestep.step = step;
        self
    }

    /// Makes this a later part of each frame that another schedule begins. It takes the pause and the
    /// scale of [`Time`](super::Time) that the other took, so their fixed steps stay together.
    pub fn continuing_frames(mut self) -> Self {
        self.continues_frames = true;
        self
    }

    /// Caps the fixed steps in one frame. Time beyond them is dropped. The default is 8.
    pub fn with_max_fixed_steps(mut self, steps: u32) -> Self {
        self.timestep.max_steps = steps;
        self
    }

    /// Runs every system inside `pool`. Without one, cheap systems run on the calling thread, and the
    /// others share rayon's current pool with it.
    ///
    /// The exception is a system that stays [on the calling thread](IntoSystems::on_calling_thread).
    #[cfg(feature = "parallel")]
    pub fn with_pool(mut self, pool: Arc<rayon::ThreadPool>) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Checks the declared orders, and builds the schedule.
    pub fn build(mut self) -> Result<Schedule, BuildError> {
        let last = |system| (Stage::Startup.into_stage(), system, None);
        self.systems.extend(self.first_states.iter().map(|it| last(it.system())));
        if self.timestep.step.is_zero() || self.timestep.max_steps == 0 {
            return Err(BuildError::ZeroTimestep);
        }
        if let Some(name) = self.plugins.duplicate {
            return Err(BuildError::DuplicatePlugin { name });
        }
        let (stages, mut plugins) = (StageOrder::of(&self.stages)?, PluginTree::of(&self.plugins));
        let mut outline = Outline::of(self.systems, &stages, &mut plugins)?;
        let names = name_systems(&mut outline.nodes);
        let clashes =
            outline.nodes.iter().filter_map(|node| node.step.access().clash(node.step.name()));
        let detail = clashes.collect::<Vec<_>>().join("\n");
        if !detail.is_empty() {
            return Err(BuildError::SelfConflict { detail });
        }
        let observes = |node: &&Node| node.uses.topics.len() + node.uses.old_values.len() > 0;
        if let Some(node) = outline.nodes.iter().find(observes) {
            return Err(BuildError::MisplacedObserver { name: node.step.name().to_owned() });
        }
        check_groups(&outline.nodes)?;
        let allowances = outline.link(&self.rules, &plugins, &stages)?;
        let sorted = sort(&outline.nodes)?;
        conflicts::check(&outline.nodes, &sorted, &allowances, &plugins)?;
        let order = add_waits(&mut outline.nodes, &sorted);

        let mut assembly = Assembly::default();
        #[cfg(feature = "parallel")]
        assembly.plan.set_pool(self.pool);
        assembly.fill(outline.nodes, &order, &stages);
        let stable_name =
            |(position, node): (usize, &usize)| Some((position, names.get(*node)?.clone()?));
        Ok(Schedule {
            plan: assembly.plan,
            stages: assembly.stages,
            errors: assembly.errors,
            name: self.name,
            stable_names: order.iter().enumerate().filter_map(stable_name).collect(),
            timestep: self.timestep,
            has_clock: true,
            continues_frames: self.continues_frames,
            first_states: self.first_states,
            setups: self.setups,
            worlds: Default::default(),
            set_up_for: None,
            summary: Default::default(),
            #[cfg(feature = "save")]
            probe: None,
        })
    }
}

fn check_groups(nodes: &[Node]) -> Result<(), BuildError> {
    let mut groups = Groups::default();
    for node in nodes {
        for members in &node.uses.groups {
            groups.claim(members.clone()).map_err(|refusal| BuildError::OverlappingGroups {
                detail: format!("system `{}` cannot have its group: {refusal}", node.step.name()),
            })?;
        }
    }
    Ok(())
}
