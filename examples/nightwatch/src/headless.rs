//! A bot that plays in real time, with no window. At the end, each side prints what its players see.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    thread,
    time::Instant,
};

use turnstile_ecs::prelude::*;
use turnstile_net::{Characters, ClientId, LocalPlayer, OwnEntities, Reason, Server, Status};

use crate::{
    Outcome, bot,
    host::Host,
    options::Options,
    rules::{
        controls::Controls, damage::Health, guns::Gun, inventory::Inventory, looks::Look,
        map::SIGHT, night::Night, physics::Pose,
    },
    session::{Role, Session},
};

const GAME_OVER: &str = "the game is over";

pub fn play(options: &Options) -> Outcome {
    let session = &mut Session::start(options)?;
    if options.join.is_some() { visit(session) } else { host(session, options) }
}

/// For a guest, it runs until the connection ends.
fn run_until(
    session: &mut Session,
    controls: fn(&World) -> Controls,
    is_done: impl Fn(&Host) -> bool,
) -> Outcome {
    let mut last = Instant::now();
    loop {
        thread::sleep(session.timer.until_next());
        let now = Instant::now();
        session.advance(now - std::mem::replace(&mut last, now), controls)?;
        if session.host().is_some_and(|it| is_done(it)) {
            return Ok(());
        }
    }
}

fn host(session: &mut Session, options: &Options) -> Outcome {
    let pause = |_: &World| Controls { pauses: true, ..Controls::default() };
    run_until(session, pause, |it| it.server.clients().count() > options.guests)?;

    let night = |host: &Host| Night::clone(&host.scene.world.fetch());
    let end = session.host().map_or(0, |it| night(it).ticks).saturating_add(options.ticks);
    run_until(session, bot::play, |it| night(it).ticks >= end || night(it).is_over())?;

    let is_caught_up = |server: &Server| server.clients().all(|it| server.is_caught_up(it));
    run_until(session, pause, |it| night(it).is_paused && is_caught_up(&it.server))?;

    let Some(host) = session.host() else { return Ok(()) };
    println!("{:?}", night(host));
    let guests = Vec::from_iter(host.server.clients().filter(|&it| it != ClientId::HOST));
    for &guest in &guests {
        if let Some(hero) = host.scene.world.fetch::<Characters>().get(guest) {
            println!("{guest} sees {}", sight_of(&host.scene.world, hero));
        }
        host.server.disconnect(guest, GAME_OVER);
    }
    run_until(session, pause, |host| !guests.iter().any(|&it| host.server.is_in_touch(it)))
}

fn visit(session: &mut Session) -> Outcome {
    let ended = run_until(session, bot::play, |_| false);
    let Role::Guest(guest, _) = &session.role else { return ended };
    match (guest.world.fetch::<LocalPlayer>().0, OwnEntities::of(&guest.world).iter().next()) {
        (Some(me), Some(hero))
            if *guest.client.status() == Status::Ended(Reason::Closed(GAME_OVER.into())) =>
        {
            println!("{me} sees {}", sight_of(&guest.world, hero));
            Ok(())
        }
        _ => ended,
    }
}

/// Sums up a hero and all that is in its sight. It does not depend on handles, which differ between the sides.
pub fn sight_of(world: &World, hero: Entity) -> String {
    fn hash(text: String) -> u64 {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        hasher.finish()
    }

    let (poses, looks) = (world.read_storage::<Pose>(), world.read_storage::<Look>());
    let (healths, guns) = (world.read_storage::<Health>(), world.read_storage::<Gun>());
    let is_in_sight =
        |pose: &Pose| poses.get(hero).is_some_and(|it| it.at.distance(pose.at) < SIGHT - 1.0);
    let seen =
        (&poses, &looks, healths.maybe(), guns.maybe()).join().filter(|it| is_in_sight(it.0));
    let hashes = Vec::from_iter(seen.map(|it| hash(format!("{it:?}"))));
    let own =
        format!("{:?}", (&*world.fetch::<Night>(), world.read_storage::<Inventory>().get(hero)));
    format!(
        "{} things, checksum {:016x}",
        hashes.len(),
        hashes.iter().fold(hash(own), |sum, it| sum.wrapping_add(*it))
    )
}
