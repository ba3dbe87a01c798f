//! `Option` in a bundle.

use turnstile_ecs::prelude::*;

use crate::{support::*, tools::*};

#[derive(Bundle, Debug, PartialEq)]
struct Kit {
    a: A,
    extras: Option<(B, Option<C>)>,
}

fn kit(n: u32) -> Kit {
    Kit { a: A(n), extras: (!n.is_multiple_of(3)).then_some((B(n), (n % 3 > 1).then_some(C(n)))) }
}

#[test]
fn each_variant_lies_with_the_entities_that_have_its_components() {
    let ways: [fn(&mut World); 4] = [
        |world| (0..90).for_each(|n| _ = world.spawn(kit(n))),
        |world| _ = world.spawn_batch((0..90).map(kit)),
        |world| world.run(|mut c: Commands| (0..90).for_each(|n| _ = c.spawn(kit(n)))),
        |world| world.run(|mut c: Commands| (0..90).for_each(|n| _ = c.spawn(kit(n)).id())),
    ];
    for spawn in ways {
        let mut world = World::new();
        let plain = [world.spawn(A(90)), world.spawn((B(91), A(91)))];
        spawn(&mut world);
        assert_eq!(awake(&world).len(), 92);
        for (e, A(n)) in all(&world) {
            let variant = n as usize % 3;
            assert!(
                plain
                    .iter()
                    .enumerate()
                    .all(|(nth, it)| { (it.id() / WORD == e.id() / WORD) == (nth == variant) })
            );
            assert_eq!(world.remove_bundle(e), Some(kit(n)));
        }
    }
}

#[test]
fn none_leaves_what_is_there_and_removal_takes_what_there_is() {
    let mut world = World::new();
    let e = world.spawn((A(1), B(1), C(1)));
    world.insert_bundle(e, (None::<A>, Some(B(2)))).unwrap();
    assert_eq!(world.remove_bundle(e), Some((Some(A(1)), B(2), None::<Hp>)));
    world.run(|mut commands: Commands| commands.remove::<(Option<A>, Option<C>)>(e));
    assert!(world.components_of(e).unwrap().is_empty());
}

#[test]
fn a_type_is_repeated_only_if_both_are_there() {
    let mut world = World::new();
    world.spawn_batch([(Some(A(1)), None), (None, Some(A(2)))]);
    assert_mentions(&panic_of(|| world.spawn_batch([(A(3), Some(A(4)))])), &["`A` twice"]);
    assert!(world.read_storage::<A>().join().eq(&[A(1), A(2)]));
}
