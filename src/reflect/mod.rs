//! Components and resources by name, and component types that are defined at run time.
//!
//! An editor, a console or a script can reach a world by name alone. Data passes as a
//! [`Value`](crate::Value), which converts to and from any serde type. A type takes part once it is
//! `saved` and the world has met it, which means that it has been registered, declared, spawned,
//! inserted, or set up by a schedule. To list what is not `saved` too, use a [`Survey`].
//!
//! ```rust
//! use turnstile_ecs::{Portable, Value, prelude::*};
//!
//! #[derive(Component, Clone, Portable)]
//! #[turnstile(saved)]
//! struct Health {
//!     now: u8,
//!     most: u8,
//! }
//!
//! #[derive(Resource, Clone, Portable)]
//! #[turnstile(saved)]
//! struct Weather {
//!     wind: [f32; 2],
//! }
//!
//! let mut world = World::new();
//! world.register::<Health>();
//! world.insert(Weather { wind: [0.0, 0.0] });
//!
//! let orc = world.spawn(());
//! world.insert_by_name(orc, "Health", Value::from_iter([("now", 9), ("most", 9)]))?;
//!
//! let view = world.reflect();
//! view.set(orc, "Health", "now", 4)?;
//! view.set_resource("Weather", "wind.1", 2.5)?;
//! for component in view.components_of(orc)? {
//!     println!("{}: {:?}", component.name, view.get(orc, component.name, "")?);
//! }
//!
//! let error = view.set(orc, "Health", "now", 300).unwrap_err().to_string();
//! assert!(error.ends_with("at `now`: invalid value: integer `300`, expected u8"));
//! # Ok::<(), turnstile_ecs::ReflectError>(())
//! ```
//!
//! Change detection, indexes, journals and snapshots see every write by name, and one that fails changes
//! nothing. `insert_by_name`, `remove_by_name`, `send_by_name` and `receive_by_name` also run hooks,
//! observers and requirements, while `set` does not. A field that the type lacks is an error, in a whole
//! value as in a path. Links and events are read through a `Survey`, and links are not written by name.
//!
//! A call takes a lookup under the registry's lock, and converts the whole component even for one field.
//! `join` does that for each item, and collects the results, so use guards for a hot loop. Values nest
//! at most 128 deep.
//!
//! # Run-time types
//!
//! A mod can define a component type of its own with `world.define_component`. Its components are
//! deleted, disabled, made dormant, cloned with their handles remapped, inspected, rewound, counted in
//! checksums and saved like any others. But it has no hooks, observers, requirements or `Changed` of its
//! own.
//!
//! Its name reads `prefix:name`, which keeps a mod from taking the name of a Rust type that the world
//! has yet to meet. Its *template* gives the defaults, and catches typing mistakes. A guard checks
//! nothing against the template, but writing a save does. A system that is made by [`NamedAccess`] is
//! ordered, checked for conflicts and run in parallel like any other.
//!
//! ```rust
//! use turnstile_ecs::{NamedAccess, ReflectError, Reflection, Value, prelude::*};
//!
//! #[derive(Component)]
//! struct Health(i64);
//!
//! let burn = NamedAccess::new(&[], &["fire:Burning"])?.system(
//!     |view: Reflection, entities: Entities, mut health: WriteStorage<Health>, mut commands: Commands| {
//!         for (entity, burning, health) in (&entities, &mut view.write("fire:Burning")?, &mut health).join() {
//!             let [damage, turns] = ["damage", "turns"].map(|field| burning.get(field)?.to::<i64>());
//!             let turns = turns? - 1;
//!             health.0 -= damage?;
//!             burning.set("turns", turns)?;
//!             if turns == 0 {
//!                 commands.remove_by_name(entity, "fire:Burning")?;
//!             }
//!         }
//!         Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//!     },
//! );
//! let mut schedule = Schedule::builder().add(Stage::Update, burn.label("fire:burn")).build()?;
//!
//! let mut world = World::new();
//! world.define_component("fire:Burning", Value::from_iter([("damage", 1), ("turns", 3)]))?;
//! let orc = world.spawn(Health(20));
//! world.insert_by_name(orc, "fire:Burning", Value::from_iter([("damage", 5)]))?;
//!
//! let typo = world.insert_by_name(orc, "fire:Burning", Value::from_iter([("damge", 5)]));
//! assert!(matches!(typo, Err(ReflectError::BadValue { .. })));
//!
//! for _ in 0..10 {
//!     schedule.run(&mut world)?;
//! }
//! assert_eq!(world.read_storage::<Health>().get(orc).unwrap().0, 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Definitions are neither rewound nor saved, and cannot be undone, so define the types before you load
//! a save. A load gives each value the fields that the template has gained, and refuses one that does
//! not fit it.
//!
//! Each component is one `Value` in the default storage, and a map holds its own keys.
//! [Placement](crate::entity#placement) does not know a component that is inserted after the spawn, but
//! it knows those of a prefab.
//!
//! A world can have 1,024 run-time types. A process keeps each name for good, and has room for 65,536. A
//! name has at most 128 bytes, with letters, digits and `_-./` on either side of one colon.

mod access;
mod error;
mod listing;
mod moving;
mod named;
mod names;
mod runtime;
mod survey;
mod view;

pub use self::{
    access::NamedAccess,
    error::ReflectError,
    listing::{ComponentInfo, TypeInfo, TypeRole},
    runtime::RuntimeComponent,
    survey::{LinkPage, LoggedEvent, Survey, SurveyedType},
    view::Reflection,
};
pub(crate) use self::{
    moving::{insert, receive, remove},
    runtime::define,
};
