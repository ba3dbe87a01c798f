//! Systems and groups of them, with their labels, order and conditions.

use std::any::type_name;

use shred::{System, World};
use turnstile_dispatcher::{
    MaybeSend,
    internal::{Access, Step, TwoStage, declared_access},
};

use super::{
    IntoLabel, Label,
    label::{IsDeclared, IsExclusive, IsFunction, Key},
    task::{Call, Declared, Exclusive, Flag, Reporter, Scheduled},
};
use crate::system::{Desk, Function, Outcome, Request, SystemFn, TwoStageSystem};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    System,
    ExclusiveSystem,
    Condition,
    /// The end of a workload, a junction, or the place of an empty group.
    Structure,
}

/// A system or a condition. Its step is named once all the others are known.
pub(super) struct Leaf {
    pub(super) step: Step,
    pub(super) work: Box<dyn Scheduled>,
    pub(super) role: Role,
    pub(super) type_name: String,
    pub(super) label: Option<String>,
}

impl Leaf {
    pub(super) fn new(
        type_name: &str,
        role: Role,
        access: Access,
        work: Box<dyn Scheduled>,
    ) -> Self {
        Self { step: Step::new("", access), work, role, type_name: type_name.into(), label: None }
    }

    fn with_step(self, change: impl FnOnce(Step) -> Step) -> Self {
        Self { step: change(self.step), ..self }
    }
}

/// One system or a group, on its way into a schedule. See [`IntoSystems`].
#[derive(Default)]
#[must_use = "add it to a schedule"]
pub struct Systems {
    /// Set for one system, which has no members.
    pub(super) leaf: Option<Leaf>,
    pub(super) members: Vec<Systems>,
    pub(super) is_chain: bool,
    pub(super) is_in_order: bool,
    pub(super) is_on_calling_thread: bool,
    pub(super) workload: Option<Key>,
    pub(super) labels: Vec<Key>,
    pub(super) before: Vec<Key>,
    pub(super) after: Vec<Key>,
    pub(super) ambiguous_with: Vec<Key>,
    pub(super) conditions: Vec<(Leaf, Flag)>,
}

impl Systems {
    pub(super) fn one<S: 'static>(leaf: Leaf) -> Self {
        Self { leaf: Some(leaf), labels: vec![Key::of_system::<S>()], ..Self::default() }
    }
}

/// Gives systems a label, and an exclusive step after them at which their commands apply.
///
/// An order that is declared for a workload decides who sees whose writes and commands. Systems that
/// share no data may still overlap across it.
pub fn workload<Marker>(label: impl Label, systems: impl IntoSystems<Marker>) -> Systems {
    let mut group = systems.into_systems();
    if group.leaf.is_some() || group.workload.is_some() {
        group = Systems { members: vec![group], ..Systems::default() };
    }
    group.workload = Some(Key::of_label(&label));
    group.label(label)
}

/// What a schedule takes: a function system, an exclusive `fn(&mut World)`, a specs-style [`System`], a [`two_stage`](crate::system::two_stage)
/// system, a [`workload`], a `Vec<Systems>`, or a tuple of up to 16 of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    note = "take components as `ReadStorage<T>` or `WriteStorage<T>`, and resources as `Read<T>` or `Write<T>`",
    note = "`Read` and `Write` need `Default`; without it, use `ReadExpect` or `WriteExpect`",
    note = "`Added`, `Changed` and `Removed` need a component with `#[storage(WatchedStorage)]`",
    note = "for a struct of parameters, add `#[derive(Param)]`; `&mut World` must be a system's only parameter",
    note = "a system returns `()` or `Result<(), E>`, and a closure must be `Send` and `move`"
)]
pub trait IntoSystems<Marker>: Sized {
    /// Erases the type, so that systems can be collected in a `Vec`.
    fn into_systems(self) -> Systems;

    /// Runs this before everything with that label.
    fn before<M>(self, other: impl IntoLabel<M>) -> Systems {
        configure(self, |systems| systems.before.push(other.into_key()))
    }

    /// Runs this after everything with that label.
    fn after<M>(self, other: impl IntoLabel<M>) -> Systems {
        configure(self, |systems| systems.after.push(other.into_key()))
    }

    /// Runs systems that conflict in the order in which they are written, and lets the others overlap.
    ///
    /// The frame computes what it would if they all ran one after the other. This covers the systems
    /// of nested tuples and workloads too. Two systems that take [`Entities`](crate::entity::Entities) count
    /// as conflicting here, since the later one must see what the earlier one creates. A
    /// specs-style [`System`](crate::specs::System) cannot say that it does not, so it counts too.
    /// A `before` or `after` that contradicts the written order is an error.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// fn earn(mut gold: Write<u32>) {
    ///     *gold += 10;
    /// }
    ///
    /// fn age(mut days: Write<u64>) {
    ///     *days += 1;
    /// }
    ///
    /// fn tax(mut gold: Write<u32>) {
    ///     *gold /= 2;
    /// }
    ///
    /// // `tax` waits for `earn`, and `age` may run beside either.
    /// let mut schedule = Schedule::builder().add(Stage::Update, (earn, age, tax).in_order()).build()?;
    /// let mut world = World::new();
    /// schedule.run(&mut world)?;
    /// assert_eq!(*world.fetch::<u32>(), 5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn in_order(self) -> Systems {
        configure(self, |systems| systems.is_in_order = true)
    }

    /// Runs the members of this tuple or workload one after the other, as written, even if they share
    /// no data. It is for effects outside the world: otherwise use [`in_order`](Self::in_order).
    fn chain(self) -> Systems {
        configure(self, |systems| systems.is_chain = true)
    }

    /// Adds a label. The first label of a single system is also its stable name, and what graphs and
    /// profiles call it.
    fn label(self, label: impl Label) -> Systems {
        configure(self, |systems| {
            if let Some(leaf) = &mut systems.leaf {
                leaf.label.get_or_insert_with(|| label.name().into());
            }
            systems.labels.push(Key::of_label(&label));
        })
    }

    /// Skips this unless `condition` returns `true`. That is a function system, which runs first.
    fn run_if<F, M: 'static>(self, condition: F) -> Systems
    where
        F: super::Condition<M> + MaybeSend + 'static,
    {
        let (verdict, access) = (Flag::default(), Function::<F, M>::access());
        let work = Box::new(Call(Function::new(condition), verdict.clone()));
        let leaf = Leaf::new(type_name::<F>(), Role::Condition, access, work);
        configure(self, |systems| systems.conditions.push((leaf, verdict)))
    }

    /// Allows this to conflict with everything of that label, without a declared order. They still
    /// take turns, in an order that is the same in every run.
    fn ambiguous_with<M>(self, other: impl IntoLabel<M>) -> Systems {
        configure(self, |systems| systems.ambiguous_with.push(other.into_key()))
    }

    /// Keeps these systems and their conditions on the thread that runs the schedule, even with a
    /// pool. One that takes a [`NonSend`](crate::NonSend) stays there without this.
    ///
    /// Each runs alone: after the systems before it in the schedule's order, and before the others.
    /// That changes neither what it needs an order against, nor when commands apply.
    ///
    /// Keep such a system short, or at the edge of a stage. Its own `par_join` uses rayon's current
    /// pool, and not the one from `with_pool`.
    fn on_calling_thread(self) -> Systems {
        configure(self, |systems| systems.is_on_calling_thread = true)
    }
}

fn configure<Marker>(
    systems: impl IntoSystems<Marker>,
    change: impl FnOnce(&mut Systems),
) -> Systems {
    let mut systems = systems.into_systems();
    change(&mut systems);
    systems
}

pub struct IsGroup;

impl IntoSystems<IsGroup> for Systems {
    fn into_systems(self) -> Systems {
        self
    }
}

impl IntoSystems<IsGroup> for Vec<Systems> {
    fn into_systems(self) -> Systems {
        Systems { members: self, ..Systems::default() }
    }
}

#[diagnostic::do_not_recommend]
impl<F, Marker: 'static> IntoSystems<(IsFunction, Marker)> for F
where
    F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static,
{
    fn into_systems(self) -> Systems {
        let access = Function::<F, Marker>::access();
        let work = Box::new(Call(Function::new(self), Reporter::default()));
        Systems::one::<F>(Leaf::new(type_name::<F>(), Role::System, access, work))
    }
}

#[diagnostic::do_not_recommend]
impl<F, Out: Outcome> IntoSystems<(IsExclusive, Out)> for F
where
    F: FnMut(&mut World) -> Out + MaybeSend + 'static,
{
    fn into_systems(self) -> Systems {
        let work = Box::new(Exclusive(self, Reporter::default()));
        let leaf = Leaf::new(type_name::<F>(), Role::ExclusiveSystem, Access::everything(), work);
        Systems::one::<F>(leaf.with_step(Step::checkpoint))
    }
}

#[diagnostic::do_not_recommend]
impl<S: for<'w> System<'w> + MaybeSend + 'static> IntoSystems<IsDeclared> for S {
    fn into_systems(self) -> Systems {
        let (access, time) = (declared_access(&self), self.running_time());
        let leaf = Leaf::new(type_name::<S>(), Role::System, access, Box::new(Declared(self)));
        Systems::one::<S>(leaf.with_step(|step| step.expecting(time)))
    }
}

impl<R, A, P> IntoSystems<IsGroup> for TwoStageSystem<R, A, P>
where
    R: Request + MaybeSend + 'static,
    A: FnMut(&Desk) -> R + MaybeSend + 'static,
    P: FnMut(R::Data<'_>) + MaybeSend + 'static,
{
    fn into_systems(self) -> Systems {
        let (name, access) = (self.name(), self.widest_access());
        let leaf = Leaf::new(&name, Role::System, access, Box::new(self));
        Systems::one::<Self>(leaf.with_step(Step::two_stage))
    }
}

macro_rules! tuple_systems {
    () => {};
    (@impl $($member:ident $marker:ident)+) => {
        #[allow(non_snake_case)]
        impl<$($member: IntoSystems<$marker>, $marker),+> IntoSystems<(IsGroup, ($($marker,)+))> for ($($member,)+) {
            fn into_systems(self) -> Systems {
                let ($($member,)+) = self;
                vec![$($member.into_systems()),+].into_systems()
            }
        }
    };
    ($member:ident $marker:ident $($rest:ident)*) => {
        tuple_systems!(@impl $member $marker $($rest)*);
        tuple_systems!($($rest)*);
    };
}

tuple_systems!(A Ma B Mb C Mc D Md E Me F Mf G Mg H Mh I Mi J Mj K Mk L Ml M Mm N Mn O Mo P Mp);
