//! One way to declare a type, whichever role it has in a world.

use std::any::type_name;

use shred::{Resource, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync};

use super::{AsEvent, AsLocal, AsRelation, AsResource};
use crate::{
    event::{Event, Events},
    relation::{LinkTable, Relation},
    storage::{AsComponent, Component, Declaration, MaskedStorage},
    system::local_id,
    world::{
        editor::Editor,
        registry::{Coverage, Facts, Linked, Rewinding, Role, Subject},
    },
};

/// A role in which a `T` may be rewound.
pub trait Rewindable<T>: Sized {
    fn rewind(declaration: &mut Declaration<T, Self>);
}

impl<T: Component + Clone + MaybeSend + MaybeSync> Rewindable<T> for AsComponent {
    fn rewind(declaration: &mut Declaration<T, Self>) {
        declaration.facts.coverage = Coverage::Rewound(MaskedStorage::<T>::REWINDING);
    }
}

impl<T: Resource + Clone + MaybeSend + MaybeSync> Rewindable<T> for AsResource {
    fn rewind(declaration: &mut Declaration<T, Self>) {
        declaration.facts.coverage = Coverage::Rewound(<dyn Rewinding>::of_resource::<T>());
    }
}

impl<T: Event + Clone> Rewindable<T> for AsEvent {
    fn rewind(declaration: &mut Declaration<T, Self>) {
        declaration.facts.coverage = Coverage::Rewound(Events::<T>::REWINDING);
    }
}

impl<T: Clone + MaybeSend + MaybeSync + 'static> Rewindable<T> for AsLocal {
    fn rewind(declaration: &mut Declaration<T, Self>) {
        declaration.facts.coverage = Coverage::of_local::<T>();
    }
}

impl<T: Relation> Rewindable<T> for AsRelation {
    fn rewind(_: &mut Declaration<T, Self>) {}
}

/// A role whose types can stay out of the simulation. A relation cannot: its links would dangle.
pub trait Optional {}

impl Optional for AsComponent {}
impl Optional for AsResource {}
impl Optional for AsEvent {}
impl Optional for AsLocal {}

impl<T, R> Declaration<T, R> {
    /// Has [snapshots](crate::Snapshot) hold the type, which must be `Clone`. The derive says so as
    /// `#[turnstile(rewound)]`.
    ///
    /// A clone must share nothing that is written later, such as an `Arc<Mutex<_>>`.
    pub fn rewound(mut self) -> Self
    where
        R: Rewindable<T>,
    {
        R::rewind(&mut self);
        self
    }

    /// [`rewound`](Self::rewound), for a type of the core.
    pub(crate) fn built_in(mut self) -> Self
    where
        R: Rewindable<T>,
    {
        self.facts.is_built_in = true;
        self.rewound()
    }

    /// Says that no later frame depends on the type, so snapshots may leave it out. The derive says so
    /// as `#[turnstile(outside_simulation)]`.
    ///
    /// A restore leaves it as it is, except that such a component goes when its entity does.
    pub fn outside_simulation(mut self) -> Self
    where
        R: Optional,
    {
        self.facts.coverage = Coverage::Outside;
        self
    }
}

/// `subject` is the type as it is before anything has been declared.
fn declare<T, R>(
    world: &mut World,
    subject: Subject,
    add: impl FnOnce(Declaration<T, R>) -> Declaration<T, R>,
) {
    let mut add = Some(add);
    redeclare(world, subject, &mut |facts| {
        let add = add.take().expect("it is called once");
        add(Declaration::new(facts)).facts
    });
}

fn redeclare(world: &mut World, subject: Subject, add: &mut dyn FnMut(Facts) -> Facts) {
    let mut editor = Editor::new(world);
    let registry = &mut editor.entities().registry;
    let known =
        registry.facts_of(&subject.id).or_else(|| Some(Linked::subject_of(&subject.id)?.facts));
    let known = known.unwrap_or(subject.facts);
    let facts = add(Facts::clone(&known)).into();
    registry.set_subject(Subject { facts, ..subject });
}

type Of<T, R> = Declaration<T, R>;

pub(crate) fn declare_resource<T: Resource>(
    world: &mut World,
    add: impl FnOnce(Of<T, AsResource>) -> Of<T, AsResource>,
) {
    declare(world, Subject::of_resource::<T>(), add);
}

pub(crate) fn declare_event<T: Event>(
    world: &mut World,
    add: impl FnOnce(Of<T, AsEvent>) -> Of<T, AsEvent>,
) {
    declare(world, Events::<T>::subject(), add);
}

pub(crate) fn declare_relation<T: Relation>(
    world: &mut World,
    add: impl FnOnce(Of<T, AsRelation>) -> Of<T, AsRelation>,
) {
    declare(world, LinkTable::<T>::subject(), add);
}

pub(crate) fn declare_local<T: 'static>(
    world: &mut World,
    add: impl FnOnce(Of<T, AsLocal>) -> Of<T, AsLocal>,
) {
    declare(world, subject_of_local::<T>(), add);
}

pub(super) fn subject_of_local<T: 'static>() -> Subject {
    let (id, rust_name) = (local_id::<T>(), type_name::<T>());
    Subject { id, role: Role::Local, rust_name, facts: Default::default() }
}
