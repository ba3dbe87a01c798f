//! Times the host's tick. Its guests are bots in the same process, behind a link with a round trip of 100 ms.

use std::time::{Duration, Instant};

use turnstile_ecs::prelude::*;
use turnstile_net::{ClientId, SimulatedNetwork};

use crate::{
    Outcome, bot,
    guest::Guest,
    options::Options,
    rules::{TICKS_PER_SECOND, monsters::Monster, night::Night},
    session::start_host,
};

pub fn run(options: &Options) -> Outcome {
    let (mut host, mut network) = (start_host(options)?, SimulatedNetwork::new(1));
    network.conditions.delay = 3;
    let join = |number| Ok((Guest::new()?, network.connect(ClientId(number))));
    let mut guests = (0..options.guests as u64).map(join).collect::<Outcome<Vec<_>>>()?;
    host.scene.driver.schedules()[0].set_profiling(true);

    let (mut host_times, mut guest_times, mut profiles) = (Vec::new(), Vec::new(), Vec::new());
    let mut controls = Default::default();
    for tick in 1..=options.ticks {
        let start = Instant::now();
        host.tick(&mut network, |_| controls)?;
        host_times.push(start.elapsed());
        host.server.interpolate(&host.scene.world, 0.5);
        controls = bot::play(&host.scene.world);

        for (guest, socket) in &mut guests {
            let start = Instant::now();
            guest.tick(socket, bot::play)?;
            guest_times.push(start.elapsed());
            guest.client.interpolate(&guest.world, 0.5);
        }

        let (world, [rules, ..]) = host.scene.simulation();
        let night = Night::clone(&world.fetch());
        if tick.is_multiple_of(30 * TICKS_PER_SECOND) || tick == options.ticks || night.is_over() {
            let monsters = world.read_storage::<Monster>().join().count();
            println!(
                "{:3} s: {} beacons, {} lives, score {}; {} entities awake, of which {monsters} are monsters",
                tick / TICKS_PER_SECOND,
                night.beacons_lit,
                night.lives,
                night.score,
                world.entities().join().count(),
            );
            profiles.extend(rules.profile().map(|it| (monsters, it)));
        }
        if night.is_over() {
            break;
        }
    }

    if let Some((monsters, profile)) = profiles.iter().max_by_key(|it| it.0) {
        println!("\nThe systems, in a tick with {monsters} monsters:\n{profile}\n");
    }
    report("the host's tick, with streaming and replication", host_times);
    report("a guest's tick, with prediction and its bot", guest_times);
    Ok(())
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    if let Some(worst) = times.last() {
        let [median, slow] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        println!("{what}: median {median:.2?}, 99% within {slow:.2?}, worst {worst:.2?}");
    }
}
