//! The types that travel, as one side numbers them.

mod check;
mod column;
mod component;
mod declare;
mod letters;
mod manifest;
mod post;
mod relation;
mod resource;

use std::any::TypeId;

use turnstile_ecs::{
    ChildOf, World,
    world::{Source, WorldOps, meet_attached},
};

pub use self::declare::{
    callable, from_client, from_server, input, interpolated, interpolated_with, owner_only,
    reliable, replicated, replicated_as, unreliable,
};
pub(crate) use self::{
    check::missing_declarations,
    column::{Collector, Column},
    letters::InputOps,
    manifest::Manifest,
    post::{Calls, Sealed},
};
use self::{
    declare::{Declared, Interpolated, OwnerOnly, SentBy},
    letters::{LetterOps, Log},
};
use crate::{
    components::Rank,
    limits::{MAX_NAME_BYTES, MAX_TYPES},
    link::{Link, Traffic},
    outbox::{Letter, Outbox},
    smoothing::Smoother,
    wire::{self, message},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Component,
    Resource,
    Relation,
    Reliable,
    Unreliable,
    Call,
    Input,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Server,
    Client,
}

pub(crate) enum Carrier {
    Column(Box<dyn Column>),
    Letter(LetterOps),
    Input(InputOps),
}

pub(crate) struct Type {
    pub id: TypeId,
    pub name: &'static str,
    pub role: Role,
    pub is_owner_only: bool,
    /// The only side that may send it.
    pub sender: Option<Side>,
    pub smoother: Option<Smoother>,
    may_be_unordered: bool,
    fingerprint: u32,
    carrier: Carrier,
}

impl Type {
    pub fn may_come_from(&self, side: Side) -> bool {
        self.sender.is_none_or(|sender| sender == side)
    }

    /// Whether two encodings are of one value.
    #[inline]
    pub fn is_same(&self, one: &[u8], other: &[u8]) -> bool {
        match self.may_be_unordered {
            true => wire::is_same(one, other, || {
                self.column().is_some_and(|it| it.decodes_equal(one, other))
            }),
            false => one == other,
        }
    }

    pub fn is_of_entities(&self) -> bool {
        matches!(self.role, Role::Component | Role::Relation)
    }

    pub fn column(&self) -> Option<&dyn Column> {
        if let Carrier::Column(column) = &self.carrier { Some(&**column) } else { None }
    }

    #[inline]
    pub fn column_mut(&mut self) -> Option<&mut dyn Column> {
        if let Carrier::Column(column) = &mut self.carrier { Some(&mut **column) } else { None }
    }
}

/// A type's number is its place in `types`. The list only grows, so a number never changes.
#[derive(Default)]
pub(crate) struct Schema {
    pub types: Vec<Type>,
    /// How many attachments the world had when it was last looked at.
    pub version: usize,
    /// The number of [`Rank`], if the hierarchy is replicated.
    pub rank: Option<usize>,
    /// Stands for the other side, whose word on the replicated types overrules what a type requires.
    source: Option<Source>,
    /// A client makes nearly all of its replicas' writes itself, so it has no use for their rows.
    is_of_client: bool,
}

impl Schema {
    pub fn of_client() -> Self {
        Self { is_of_client: true, ..Self::default() }
    }

    /// Takes in what has been declared since the last call.
    pub fn refresh(&mut self, world: &mut World) {
        let outbox = world.try_fetch::<Outbox>();
        let is_sent = |id| {
            outbox.as_ref().is_some_and(|it| {
                it.announced.iter().any(|it| it.0 == id)
                    || it.letters().iter().any(|it| it.subject.0 == id)
            })
        };
        self.meet(world, |it| (it.is_awaited)(world) || is_sent(it.id));
        drop(outbox);
        let version = world.attached::<Declared>().count()
            + world.attached::<OwnerOnly>().count()
            + world.attached::<SentBy>().count()
            + world.attached::<Interpolated>().count();
        if std::mem::replace(&mut self.version, version) == version {
            return;
        }
        for (name, declared) in Vec::from_iter(world.attached::<Declared>()) {
            if self.number(declared.id, |role| role == declared.role).is_none() {
                self.add(world, name, &declared);
            }
        }
        for (_, only) in world.attached::<OwnerOnly>() {
            self.component(only.0).into_iter().for_each(|it| self.types[it].is_owner_only = true);
        }
        for (_, sent) in world.attached::<SentBy>() {
            let is_it = |it: &&mut Type| it.id == sent.0 && it.column().is_none();
            self.types.iter_mut().filter(is_it).for_each(|it| it.sender = Some(sent.1));
        }
        for (_, blended) in Vec::from_iter(world.attached::<Interpolated>()) {
            (blended.1.set_up)(world);
            let number = self.component(blended.0);
            number.into_iter().for_each(|it| self.types[it].smoother = Some(blended.1));
        }
        let components = self.types.iter().filter(|it| it.role == Role::Component);
        self.source = Some(Source::knowing(components.map(|it| it.name)));
        self.rank = self.component(TypeId::of::<Rank>());
        let hierarchy = self.number(TypeId::of::<ChildOf>(), |role| role == Role::Relation);
        if hierarchy.is_some() && self.rank.is_none() {
            world.declare::<Rank>(|it| replicated(it.stable_name("turnstile_net::Rank")));
            self.refresh(world);
        }
    }

    /// Has the world meet the events that a derive declares, and that the game is seen to use.
    fn meet(&self, world: &World, is_used: impl Fn(&Declared) -> bool) {
        let is_new = |it: &Declared| self.number(it.id, |role| role == it.role).is_none();
        let is_event = |role| !matches!(role, Role::Component | Role::Resource | Role::Relation);
        meet_attached(world, |_, it: &Declared| is_event(it.role) && is_new(it) && is_used(it))
            .unwrap_or_else(|clash| panic!("two events cannot be told apart by name: {clash}"));
    }

    /// Has the world meet the input, if a derive declares it.
    ///
    /// # Panics
    /// If `I` is not the game's input.
    #[track_caller]
    pub fn meet_input<I: 'static>(&mut self, world: &mut World) {
        let (id, name) = (TypeId::of::<I>(), std::any::type_name::<I>());
        if self.input().is_none() {
            self.meet(world, |it| it.id == id && it.role == Role::Input);
            self.refresh(world);
        }
        assert!(
            self.number(id, |role| role == Role::Input).is_some(),
            "`{name}` is not the game's input. Add `#[derive(Event)] #[turnstile(name = \"..\", with(input))]`"
        );
    }

    fn add(&mut self, world: &mut World, name: Option<&'static str>, declared: &Declared) {
        let Declared { id, rust_name, role, fingerprint, carrier, .. } = *declared;
        let Some(name) = name.filter(|name| name.len() <= MAX_NAME_BYTES) else {
            panic!(
                "`{rust_name}` cannot be sent, since it has no stable name of at most {MAX_NAME_BYTES} \
                 bytes. Declare it `saved`, or give it `#[turnstile(name = \"..\")]` or `stable_name`"
            )
        };
        assert!(
            self.types.len() < MAX_TYPES,
            "`{name}` is one over the limit of {MAX_TYPES} types"
        );
        assert!(
            role != Role::Input || self.input().is_none(),
            "`{name}` is a second type of input, but a game has one. Put both in one struct"
        );
        let (fingerprint, mut carrier, mut may_be_unordered) = (fingerprint(), carrier(), true);
        match &mut carrier {
            Carrier::Column(column) => {
                column.set_up(world);
                may_be_unordered = column.may_be_unordered();
                if self.is_of_client {
                    column.ignore_rows();
                }
            }
            Carrier::Letter(LetterOps { set_up, .. }) | Carrier::Input(InputOps { set_up, .. }) => {
                set_up(world);
            }
        }
        let (is_owner_only, sender, smoother) = (false, None, None);
        self.types.push(Type {
            id,
            name,
            role,
            is_owner_only,
            sender,
            smoother,
            may_be_unordered,
            fingerprint,
            carrier,
        });
    }

    pub fn number(&self, id: TypeId, has_role: impl Fn(Role) -> bool) -> Option<usize> {
        self.types.iter().position(|it| it.id == id && has_role(it.role))
    }

    pub fn number_of(&self, letter: &Letter) -> Option<usize> {
        self.number(letter.subject.0, |role| match letter.kind {
            message::EVENT => matches!(role, Role::Reliable | Role::Unreliable),
            _ => role == Role::Call,
        })
    }

    pub fn component(&self, id: TypeId) -> Option<usize> {
        self.number(id, |role| role == Role::Component)
    }

    /// The caller knows that the number is a column's.
    #[inline]
    pub fn column(&mut self, number: usize) -> &mut dyn Column {
        self.types[number].column_mut().expect("the role has been checked")
    }

    pub fn input(&self) -> Option<InputOps> {
        self.types.iter().find_map(|it| match it.carrier {
            Carrier::Input(ops) => Some(ops),
            _ => None,
        })
    }

    pub fn flush(&mut self, world: &mut World) {
        let Some(source) = &self.source else { return };
        let columns = self.types.iter_mut().filter_map(Type::column_mut);
        world.receive(source, |world| columns.for_each(|it| it.flush(world)));
    }

    /// Without this, a peer could fill the memory of a world that runs no schedule.
    pub fn age_events(&self, world: &mut World) {
        self.each_log(world, |log| log.age());
    }

    /// Visits the logs in which events, calls and replies arrive.
    pub fn each_log(&self, world: &mut World, mut visit: impl FnMut(&mut dyn Log)) {
        for it in &self.types {
            if let Carrier::Letter(ops) = &it.carrier {
                (ops.each_log)(world, &mut visit);
            }
        }
    }

    pub fn traffic(&self, link: &Link) -> Traffic {
        let bytes = link.bytes_by_type.iter().copied().chain(std::iter::repeat(0));
        let bytes_by_type = self.types.iter().map(|it| it.name).zip(bytes).collect();
        Traffic { bytes_by_type, ..link.traffic.clone() }
    }
}
