//! The world: spawning, deleting, declaring types, and using it from other threads.
//!
//! # From another thread
//!
//! With the `parallel` feature, a `SharedWorld` lets any thread use a world while frames run. Each
//! storage and resource has a queue. Whoever needs data draws a *ticket* for it, and has a *turn* when
//! the ticket is due. Plain fetches, such as `world.read_storage()`, draw no ticket, and so borrow at
//! once or panic.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Height(u32);
//!
//! fn grow(mut heights: WriteStorage<Height>) {
//!     (&mut heights).join().for_each(|height| height.0 += 1);
//! }
//!
//! let shared = SharedWorld::new(World::new());
//! shared.exclusive().wait()?.spawn_batch([Height(0), Height(0)]);
//!
//! let handle = shared.clone();
//! let painter = std::thread::spawn(move || {
//!     let turn = handle.ticket::<ReadStorage<Height>>().wait().unwrap();
//!     turn.data().join().map(|height| height.0).collect::<Vec<_>>()
//! });
//!
//! let mut schedule = Schedule::builder().add(Stage::Update, grow).build()?;
//! for _ in 0..100 {
//!     schedule.run_shared(&shared)?;
//! }
//! let seen = painter.join().unwrap();
//! assert_eq!(seen[0], seen[1]); // Never half of `grow`.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A ticket for data may have its turn between two systems of a frame. An exclusive ticket falls between
//! a dispatcher's frames, but a schedule also lets it in between stages and wherever commands apply. So
//! data that must agree is best written by one system, or copied into one resource by the frame's last.
//!
//! A wait that could deadlock is refused at once, with a `TicketError`. A thread that holds a ticket
//! cannot run a frame, or wait for a later ticket that is not due. A rayon worker cannot wait or run a
//! shared frame, since the holder may be lower on the same stack.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Default)]
//! struct Score(u32);
//!
//! let shared = SharedWorld::new(World::new());
//! let _reading = shared.ticket::<Read<Score>>().wait()?;
//! let refusal = shared.ticket::<Write<Score>>().wait().unwrap_err();
//! assert!(refusal.to_string().contains("`Score` is held by thread"));
//! # Ok::<(), turnstile_ecs::TicketError>(())
//! ```
//!
//! That covers one world. A holder can still block on something else, such as your own mutex, a channel
//! or another shared world, or leak its turn. Any wait of five seconds logs who holds what, as a
//! warning.
//!
//! A thread that has joined its pool by `use_current_thread` may wait for tickets and run shared frames,
//! and it runs the pool's jobs as it waits. rayon does not say whether a pool started a thread or took
//! it in. The main thread, and any thread on wasm, counts as taken in. Another thread is judged once by
//! its backtrace, so in a binary without symbols it is refused with `OnWorker`.

pub(crate) mod declare;
pub(crate) mod edit;
pub(crate) mod editor;
pub(crate) mod ext;
pub(crate) mod inspect;
mod one_component;
mod ops;
mod random;
mod read_only;
pub(crate) mod registry;

pub(crate) use self::ext::maintain;
pub(crate) use self::read_only::ReadOnlyGuard;
pub use self::{
    declare::{AsEvent, AsLocal, AsRelation, AsResource, meet_attached},
    edit::{Bundle, Spawner},
    ext::WorldExt,
    inspect::{StorageReport, WorldReport},
    one_component::ComponentRef,
    ops::WorldOps,
    random::{Random, RandomRange, RandomStreams},
    registry::Source,
};
pub use shred::{Fetch, FetchMut, Resource, ResourceId, World};
#[cfg(feature = "derive")]
pub use turnstile_derive::{Bundle, Resource};
#[cfg(feature = "parallel")]
pub use turnstile_dispatcher::{
    ExclusiveTicket, ExclusiveTurn, SharedWorld, Ticket, TicketError, Turn,
};
pub use turnstile_dispatcher::{MaybeSend, MaybeSync};
