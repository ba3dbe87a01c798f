//! Work that is large enough to be shared out gives the same on any number of threads.

use turnstile_ecs::prelude::*;

use crate::{hooks::hook, propagation::*, support::*, tools::*};

fn same_on_any_threads<R: PartialEq>(run: fn(usize) -> R) -> R {
    let alone = run(1);
    assert!([2, 8].into_iter().all(|threads| run(threads) == alone));
    alone
}

#[test]
fn a_wide_forest_is_propagated_alike() {
    same_on_any_threads(|threads| {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(3));
        let nodes = world.spawn_batch((0..9000).map(|n| (Hp(n % 7), Total(9))));
        for nth in 10..nodes.len() {
            world.link(nodes[nth], ChildOf, nodes[rng.usize(..nth / 4)]).unwrap();
        }
        let hand_down = |mut totals: Propagate<Hp, Total>| totals.run(|up, hp| combine(up, hp.0));
        let mut schedule = on_threads(threads).add(Stage::Update, hand_down).build().unwrap();
        for share in [1, 2] {
            schedule.run(&mut world).unwrap();
            assert_propagated::<Hp>(&world, |hp| hp.0);
            (&mut world.write_storage::<Hp>()).join().step_by(share).for_each(|mut hp| hp.0 += 1);
            world.link(nodes[share], ChildOf, nodes[0]).unwrap();
        }
        all::<Total>(&world)
    });
}

#[test]
fn a_panic_on_a_worker_reaches_the_caller_of_a_propagation() {
    let mut world = World::new();
    let nodes = world.spawn_batch((0..5000).map(|n| (A(n), Total(0))));
    let hand_down = |mut totals: Propagate<A, Total>| {
        totals.run(|_, a| if a.0 == 4000 { panic!("boom") } else { Total(a.0) });
    };
    let mut schedule = on_threads(8).add(Stage::Update, hand_down).build().unwrap();
    assert_mentions(&panic_of(|| schedule.run(&mut world)), &["boom"]);
    world.delete_entity(nodes[4000]).unwrap();
    schedule.run(&mut world).unwrap();
    assert!(all::<Total>(&world).into_iter().all(|(e, total)| get(&world, e) == Some(A(total.0))));
}

#[test]
fn spawn_then_gives_the_same_handles_in_the_order_of_the_items() {
    let spawned = same_on_any_threads(|threads| {
        let mut world = World::new();
        world.insert(Vec::<(u32, Entity)>::new());
        world.spawn_batch((0..1000).map(A));
        let breed = |a: ReadStorage<A>, mut commands: Commands| {
            commands.par_for_each(a.par_join(), |commands, &A(n)| {
                commands.spawn_then(B(n), move |world, child| {
                    assert_eq!(get(world, child), Some(B(n)));
                    world.fetch_mut::<Vec<(u32, Entity)>>().push((n, child));
                });
            });
        };
        on_threads(threads).add(Stage::Update, breed).build().unwrap().run(&mut world).unwrap();
        world.remove::<Vec<(u32, Entity)>>().unwrap()
    });
    assert!(spawned.iter().map(|it| it.0).eq(0..1000));
}

/// A long queue lets storages put their changes off, which nothing here may notice.
#[test]
fn a_long_queue_of_every_kind_of_command_applies_alike() {
    let (calls, ..) = same_on_any_threads(|threads| {
        let mut world = World::new();
        let calls = hook::<Hp>(&mut world, |hp| hp.0);
        world.declare::<Hp>(|hp| hp.requires::<C>());
        world.observe(|on: OnInsert<Hp>, c: ReadStorage<C>, mut seen: Write<Vec<_>>| {
            seen.push((on.entity(), c.get(on.entity()).copied()));
        });
        let crowd = world.spawn_batch((0..600).map(|n| (A(n), B(n))));
        let stir = move |mut commands: Commands| {
            let mut rng = fastrand::Rng::with_seed(5);
            for n in 0..4500 {
                let [e, other] = [(); 2].map(|()| crowd[rng.usize(..crowd.len())]);
                match rng.u8(..40) {
                    0 => commands.delete(e),
                    1 => commands.set_dormant(e, rng.bool()),
                    2 => _ = commands.instantiate(e, B(n)),
                    3 => commands.link(e, ChildOf, other),
                    4..12 => commands.insert(e, Hp(n)),
                    12..20 => commands.insert(e, (C(n), A(n))),
                    20..30 => commands.remove::<(Option<C>, Hp)>(e),
                    30 => _ = commands.spawn((Hp(n), Link(ChildOf, e))),
                    _ => {
                        (0..rng.u8(..12)).for_each(|_| _ = commands.spawn((A(n), B(n), None::<C>)))
                    }
                }
            }
        };
        on_threads(threads).add(Stage::Update, stir).build().unwrap().run(&mut world).unwrap();
        let seen = world.remove::<Vec<(Entity, Option<C>)>>().unwrap();
        (calls.take(), seen, all::<A>(&world), all::<B>(&world), all::<C>(&world))
    });
    assert!(calls.len() > 500);
}
