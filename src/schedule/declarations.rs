//! Finds, when a schedule is set up, the types that a snapshot, a save or a layer would refuse later.

use std::{error::Error, fmt};

use shred::{ResourceId, World};
use turnstile_dispatcher::internal::{Slot, short_name};

use super::Schedule;
use crate::{
    entity::fetch_entities,
    event::observe::Observers,
    system::{Keeper, commands::LazyUpdate},
    world::{
        declare::{declare_built_ins, meet_resources},
        editor::Editor,
        registry::{Coverage, Linked, Role, Subject},
    },
};

/// The types that lack a declaration, from [`Schedule::check_declarations`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingDeclarations {
    /// One for each type, which names it and gives the line to add.
    pub lines: Vec<String>,
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for MissingDeclarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for MissingDeclarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "a snapshot, a save or the network would refuse these types. Use the call for one that is \
             generic or another crate's. If no later frame depends on one, declare it `outside_simulation`",
        )?;
        self.lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl Error for MissingDeclarations {}

/// A layer's share of [`Schedule::check_declarations`]. It gets the Rust names of the world's events that
/// nothing has been declared of, and returns a line for each that it would refuse.
pub type DeclarationCheck = fn(&mut World, &[&'static str]) -> Vec<String>;

/// A resource.
#[derive(Default)]
struct LayerChecks(Vec<DeclarationCheck>);

/// Has the schedules that are set up on this world run a layer's check. It also runs now and logs
/// what it finds, since some may have been set up already.
pub fn add_declaration_check(world: &mut World, check: DeclarationCheck) {
    let mut editor = Editor::new(world);
    let checks = &mut editor.resource(LayerChecks::default).0;
    if !checks.iter().any(|&known| std::ptr::fn_addr_eq(known, check)) {
        checks.push(check);
    }
    let events = undeclared_events(world);
    verdict(check(world, &events)).unwrap_or_else(|missing| log::warn!("{missing}"));
}

fn undeclared_events(world: &World) -> Vec<&'static str> {
    let subjects = fetch_entities(world).registry.subjects();
    let is_it = |it: &&Subject| {
        matches!((it.role, it.facts.coverage), (Role::Event(_), Coverage::Undeclared))
    };
    subjects.iter().filter(is_it).map(|it| it.rust_name).collect()
}

fn verdict(mut lines: Vec<String>) -> Result<(), MissingDeclarations> {
    lines.sort_unstable();
    lines.dedup();
    if lines.is_empty() { Ok(()) } else { Err(MissingDeclarations { lines }) }
}

/// What to add for one type. `word` is `saved` or `rewound`.
fn remedy(role: Role, rust_name: &str, word: &str) -> String {
    let (name, noun) = (short_name(rust_name), role.noun());
    let argument = if word == "saved" { format!("{name:?}") } else { String::new() };
    let call =
        format!("call `world.{}::<{name}>(|it| it.{word}({argument}))`", role.declaring_method());
    let derive = match role {
        Role::Local if is_of_std(rust_name) => return format!("{noun} `{name}`: {call}"),
        Role::Local => "#[derive(Local)] ",
        Role::Component(_) => "",
        Role::Relation(_) => "#[derive(Relation)] ",
        Role::Event(_) => "#[derive(Event)] ",
        Role::State => "#[derive(States)] ",
        Role::Resource => "#[derive(Resource)] ",
    };
    format!("{noun} `{name}`: add `{derive}#[turnstile({word})]`, or {call}")
}

fn is_of_std(rust_name: &str) -> bool {
    let owner = rust_name.split_once("::").map(|(owner, _)| owner);
    !rust_name.starts_with(char::is_alphabetic)
        || matches!(owner, None | Some("core" | "alloc" | "std"))
}

impl Schedule {
    /// Sets the schedule up, and lists all the types that a snapshot, a save or the network would refuse
    /// later, each with the line to add. A schedule logs the same as a warning when it is set up.
    ///
    /// Saves count once the world has met a `saved` type of the game's own, and snapshots once it has met
    /// a `rewound` one. So a game that declares nothing hears nothing. A component that only `Commands`
    /// insert is seen once the world has met it.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Fuel(u32);
    ///
    /// #[derive(Default)]
    /// struct Burnt(u32);
    ///
    /// fn burn(tanks: ReadStorage<Fuel>, mut burnt: Write<Burnt>) {
    ///     burnt.0 += tanks.count() as u32;
    /// }
    ///
    /// let mut schedule = Schedule::builder().add(Stage::Update, burn).build()?;
    /// let missing = schedule.check_declarations(&mut World::new()).unwrap_err();
    /// assert!(missing.lines[0].starts_with("resource `Burnt`: add `#[derive(Resource)] #[turnstile(rewound)]`"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check_declarations(&mut self, world: &mut World) -> Result<(), MissingDeclarations> {
        self.set_up_quietly(world);
        self.missing_declarations(world)
    }

    /// The schedule is set up.
    pub(super) fn missing_declarations(
        &mut self,
        world: &mut World,
    ) -> Result<(), MissingDeclarations> {
        let mut lines = Vec::new();
        for check in world.get_mut::<LayerChecks>().map_or(Vec::new(), |it| it.0.clone()) {
            let events = undeclared_events(world);
            lines.extend(check(world, &events));
        }
        meet_resources(world);
        let [saves, rewinds] = fetch_entities(world).registry.game_policies();
        if saves || rewinds {
            lines.extend(self.uncovered(world, saves));
        }
        verdict(lines)
    }

    fn uncovered(&mut self, world: &mut World, saves: bool) -> Vec<String> {
        declare_built_ins(world);
        super::declare_time_and_conditions(world);
        let (word, mut locals) = (if saves { "saved" } else { "rewound" }, Vec::new());
        self.record(world, Keeper::Snapshot, &mut locals);
        let observers = Editor::new(world).idle_observers().unwrap_or_default();
        let mut subjects = fetch_entities(world).registry.subjects().to_vec();
        for state in self.first_states.iter().map(|first| first.subject()) {
            if subjects.iter().all(|met| met.id != state.id) {
                subjects.push(Linked::subject_of(&state.id).unwrap_or(state));
            }
        }
        let is_missing = |subject: &&Subject| {
            let Subject { id, role, facts, .. } = subject;
            let is_lost = saves && !facts.is_saved() && !facts.is_unsaved;
            let is_written = || self.written().iter().any(|(written, _)| written == id);
            match (role, facts.coverage) {
                // A layer answers for its own types.
                _ if subject.is_of_layer() => false,
                (_, Coverage::Outside) => false,
                // One that only travels has a name, and no log.
                (Role::Event(_), Coverage::Undeclared) => {
                    facts.stable_name.is_none() || world.has_value_raw(id.clone())
                }
                (_, Coverage::Undeclared) => is_lost || is_written(),
                _ => is_lost,
            }
        };
        let missing = subjects.iter().filter(is_missing).map(|it| (it.role, it.rust_name));
        let mut lines = Vec::from_iter(missing.map(|(role, name)| remedy(role, name, word)));
        lines.extend(locals.iter().map(|name| remedy(Role::Local, name, word)));
        let resources = undeclared_resources(world, &[self], &observers);
        lines.extend(resources.iter().map(|name| remedy(Role::Resource, name, word)));
        lines
    }
}

/// Names the resources that systems and observers write, and that nothing has been declared of.
pub(crate) fn undeclared_resources(
    world: &World,
    schedules: &[&mut Schedule],
    observers: &Observers,
) -> Vec<String> {
    let registry = &fetch_entities(world).registry;
    let mut names = Vec::new();
    let mut check = |(id, slot): &(ResourceId, Slot)| {
        let is_known = registry.facts_of(id).is_some() || *id == ResourceId::new::<LazyUpdate>();
        if !is_known && world.has_value_raw(id.clone()) {
            names.push(slot.name());
        }
    };
    schedules.iter().for_each(|schedule| schedule.written().iter().for_each(&mut check));
    observers.iter().for_each(|observer| observer.access.written().for_each(|it| check(&it)));
    names
}
