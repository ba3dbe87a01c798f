//! Typed states: a resource that changes only at an exclusive step, and what runs when it does.

use std::{
    any::{Any, TypeId},
    ops::Deref,
    sync::Arc,
};

use shred::{Read, Resource, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync};
use turnstile_storages::{Index, PagedStorage, internal::indices};

use super::{
    reaction::Reaction,
    roster::{Observer, Roster},
};
use crate::{
    storage::{Component, Declaration, MaskedStorage},
    system::{Outcome, SystemFn},
    world::{
        editor::Editor,
        registry::{Coverage, Facts, Receiver, Rewinding, Role, Subject},
    },
};

/// Any type whose values can be compared and kept in a world. Usually it is an enum.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a state",
    note = "derive `Clone` and `PartialEq` for it"
)]
pub trait States: Clone + PartialEq + MaybeSend + MaybeSync + 'static {}

impl<S: Clone + PartialEq + MaybeSend + MaybeSync + 'static> States for S {}

/// The resource that says which `S` a world is in, once it is in one. It dereferences to the value.
///
/// Read it as `ReadExpect<State<S>>`, and change it with `set_state`, on the world or in `Commands`.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Button;
/// #[derive(Clone, PartialEq)]
/// enum Screen {
///     Menu,
///     Playing,
/// }
///
/// fn show_menu(mut commands: Commands) {
///     commands.spawn((Button, DeleteOnExit(Screen::Menu)));
/// }
///
/// fn press_start(mut commands: Commands) {
///     commands.set_state(Screen::Playing);
/// }
///
/// let mut world = World::new();
/// world.on_enter(Screen::Menu, show_menu);
/// world.set_state(Screen::Menu);
/// let menu = press_start.run_if(in_state(Screen::Menu));
/// Schedule::builder().add(Stage::Update, menu).build()?.run(&mut world)?;
/// assert!(world.read_storage::<Button>().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State<S> {
    pub(super) current: S,
    pub(super) previous: Option<S>,
}

impl<S> State<S> {
    /// The state that the world is in.
    pub fn get(&self) -> &S {
        &self.current
    }

    /// The one that it was in before, if any.
    pub fn previous(&self) -> Option<&S> {
        self.previous.as_ref()
    }
}

impl<S> Deref for State<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.current
    }
}

/// A condition for `run_if`, which holds while the world is in `state`.
pub fn in_state<S: States>(state: S) -> impl Fn(Option<Read<'_, State<S>>>) -> bool + Clone {
    move |found| found.is_some_and(|found| found.current == state)
}

/// A component that has its entity deleted when the world leaves this state, after the systems of
/// `on_exit`. That holds for a dormant entity too. One that is disabled does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeleteOnExit<S>(pub S);

impl<S: States> Component for DeleteOnExit<S> {
    type Storage = PagedStorage<Self>;

    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        let mut declaration = declaration.cloneable();
        declaration.facts.state_receiver = Some(Receiver::of::<S>());
        declaration.facts.coverage = Coverage::Rewound(MaskedStorage::<Self>::REWINDING);
        declaration.facts.is_built_in = true;
        declaration.facts.stays_when_unloaded = true;
        declaration
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edge {
    Enter,
    Exit,
}

/// A resource, with the systems in the order in which they were added.
struct Transitions<S>(Vec<(Edge, S, Arc<Observer>)>);

#[track_caller]
pub(crate) fn on_transition<S: States, M: 'static, F>(
    world: &mut World,
    edge: Edge,
    state: S,
    system: F,
) where
    F: SystemFn<M, Output: Outcome> + MaybeSend + 'static,
{
    let (observer, _) = Observer::new(world, system, false);
    let mut editor = Editor::new(world);
    editor.resource(|| Transitions(Vec::new())).0.push((edge, state, observer));
    Roster::of(&mut editor).of_states.insert(TypeId::of::<State<S>>(), Receiver::of::<S>());
}

impl Receiver {
    fn of<S: States>() -> Self {
        let receive = |editor: &mut Editor<'_>, state: Box<dyn Any>| {
            let State::<S> { current, previous } = *state.downcast().expect("it was found by type");
            Roster::send(editor, |reaction: &mut Reaction<'_>| {
                change(reaction, current);
                // The sender may have passed through states that this world has never seen.
                if let Some(state) = reaction.world.get_mut::<State<S>>() {
                    state.previous = previous;
                }
            });
        };
        Self { state: TypeId::of::<State<S>>(), receive }
    }
}

pub(crate) fn receive_resource<R: Resource>(editor: &mut Editor<'_>, value: R) {
    let id = TypeId::of::<R>();
    let receiver = Roster::of(editor).of_states.get(&id).copied().or_else(|| {
        let subjects = editor.entities().registry.subjects();
        subjects.iter().filter_map(|it| it.facts.state_receiver).find(|it| it.state == id)
    });
    match receiver {
        Some(Receiver { receive, .. }) => receive(editor, Box::new(value)),
        None => editor.world().insert(value),
    }
}

pub(crate) fn set_state<S: States>(editor: &mut Editor<'_>, next: S) {
    Roster::send(editor, |reaction: &mut Reaction<'_>| change(reaction, next));
}

/// Enters `first`, unless the world is in some `S` by then.
pub(crate) fn enter_first_state<S: States>(editor: &mut Editor<'_>, first: S) {
    Roster::send(editor, |reaction: &mut Reaction<'_>| {
        if !reaction.world.has_value::<State<S>>() {
            change(reaction, first);
        }
    });
}

pub(crate) fn subject_of_state<S: States>() -> Subject {
    let coverage = Coverage::Rewound(<dyn Rewinding>::of_resource::<State<S>>());
    let declaration =
        Declaration::<State<S>>::new(Facts { coverage, is_built_in: true, ..Facts::default() });
    let is_same = |a: &State<S>, b: &State<S>| a.current == b.current && a.previous == b.previous;
    let (role, facts) = (Role::State, declaration.compared_by(is_same).facts.into());
    Subject { role, facts, ..Subject::of_resource::<State<S>>() }
}

fn change<S: States>(reaction: &mut Reaction<'_>, current: S) {
    let previous = reaction.world.get_mut::<State<S>>().map(|state| state.current.clone());
    if previous.as_ref() == Some(&current) {
        return;
    }
    if let Some(previous) = &previous {
        run_systems(reaction, Edge::Exit, previous);
        if reaction.is_cut_short() {
            return;
        }
        reaction.panic.catch(|| delete_entities_of(&mut Editor::new(reaction.world), previous));
    }
    Editor::new(reaction.world).entities().registry.enrol_subject(subject_of_state::<S>());
    reaction.world.insert(State { current: current.clone(), previous });
    run_systems(reaction, Edge::Enter, &current);
}

fn run_systems<S: States>(reaction: &mut Reaction<'_>, edge: Edge, state: &S) {
    let all = reaction.world.get_mut::<Transitions<S>>().into_iter().flat_map(|all| &all.0);
    let due = all.filter(|(when, of, _)| *when == edge && of == state);
    for observer in Vec::from_iter(due.map(|(.., observer)| observer.clone())) {
        reaction.call(&observer, None);
    }
}

fn delete_entities_of<S: States>(editor: &mut Editor<'_>, state: &S) {
    let Some((storage, entities)) = editor.existing_storage::<DeleteOnExit<S>>() else { return };
    storage.belong_to(entities);
    let rows = &storage.rows;
    let is_scoped = |&index: &Index| {
        !rows.is_switched_off(index) && rows.get_filled(index).is_some_and(|it| it.0 == *state)
    };
    let scoped = indices(rows.filled()).filter(is_scoped).map(|it| entities.entity(it)).collect();
    editor.delete_or_report(scoped);
}
