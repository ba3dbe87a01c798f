//! Spending a budget that is too small.

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{Name, *};

/// How often the client saw each entity change, in 300 ticks of change to all.
fn updates(count: u32, cargo: usize, budget: usize) -> Vec<u32> {
    let mut net = Net::new(1);
    net.server.set_budget(FIRST, budget);
    let priority = |n| Priority(if n == count - 1 { 8 } else { 1 });
    net.world
        .spawn_batch((0..count).map(|n| (name(n), Health(0), Cargo(vec![0; cargo]), priority(n))));
    let mut seen = vec![(0, 0); count as usize];
    for tick in 1..300 {
        (&mut net.world.write_storage::<Health>()).join().for_each(|it| it.0 = tick);
        (&mut net.world.write_storage::<Cargo>()).join().for_each(|it| it.0.fill(tick as u8));
        net.run(1);
        assert!(net.players[0].bytes() <= budget);
        let world = &net.players[0].world;
        for (name, health) in
            (&world.read_storage::<Name>(), &world.read_storage::<Health>()).join()
        {
            let (last, changes) = &mut seen[usize::from(name.0[4])];
            (*changes, *last) = (*changes + u32::from(*last != health.0), health.0);
        }
    }
    seen.into_iter().map(|it| it.1).collect()
}

#[test]
fn priority_shares_it_out_and_nothing_starves() {
    let mut updates = updates(200, 16, 300);
    let urgent = updates.pop().unwrap();
    assert!(updates.iter().all(|&it| it >= 10 && urgent > 4 * it), "{urgent} {updates:?}");
}

#[test]
fn large_values_do_not_starve_either() {
    assert!(updates(12, 900, 4000).iter().all(|&it| it >= 30));
    assert!(updates(12, 1500, 1000).iter().all(|&it| it >= 3));
}

#[test]
fn events_and_state_share_it() {
    let mut net = Net::new(1);
    net.server.set_budget(FIRST, 256);
    let mut heard = listen::<Received<Chat>>(&mut net.players[0].world);
    net.world.spawn_batch((0..100).map(name));
    (0..100).for_each(|_| outbox(&mut net.world).send(To::All, Chat("x".repeat(40), None)));
    net.run(8);
    assert!((10..100).contains(&net.players[0].replicas()));
    assert!((10..100).contains(&heard(&net.players[0].world).len()));
}
