//! The order of a deletion, the look before it, and what it costs among many relations.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use turnstile_ecs::{OnDelete, prelude::*};

use crate::{log::Log, relations::*, support::*, tools::*};

/// The entities whose `A` or `B` is dropped, in that order.
fn cleanups(world: &mut World) -> Log<Entity> {
    let log = Log::default();
    let [of_a, of_b] = [log.clone(), log.clone()];
    world.declare::<A>(|it| it.on_remove(move |entity, _| of_a.push(entity)));
    world.declare::<B>(|it| it.on_remove(move |entity, _| of_b.push(entity)));
    log
}

#[test]
fn each_way_of_deleting_cleans_up_children_before_parents() {
    for WayToDelete { name, delete } in ways_to_delete() {
        let mut world = World::new();
        let log = cleanups(&mut world);
        let top = world.spawn((A(0), Children([(B(1), Children([A(2)]))])));
        let mut tree = vec![top];
        tree.extend(world.links::<ChildOf>().descendants(top));
        delete(&mut world, top);
        assert!(log.take().iter().rev().eq(&tree), "{name}");
    }
}

#[test]
fn the_order_holds_however_the_named_entities_and_their_links_overlap() {
    for seed in 0..60 {
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        let (log, announced) = (cleanups(&mut world), Log::default());
        let writer = announced.clone();
        if seed % 2 == 0 {
            world.observe(move |it: BeforeDelete<A>| writer.push(it.entity()));
        }
        let (mut all, mut links) = (world.spawn_batch(vec![(A(0), B(0)); 40]), Vec::new());
        rng.shuffle(&mut all);
        for (n, &source) in all.iter().enumerate().skip(1) {
            let [parent, need] = [(); 2].map(|()| all[rng.usize(..n)]);
            world.insert_bundle(source, (Link(ChildOf, parent), Link(Needs(0), need))).unwrap();
            links.extend([[source, parent], [source, need]]);
        }
        let root = all[0];
        rng.shuffle(&mut all);
        match seed % 5 {
            0 => world.delete_all(),
            1 => world.delete_without_cascade(&all).unwrap(),
            2 => world.delete_entity(root).unwrap(),
            _ => world
                .delete_entities(&Vec::from_iter(
                    all.into_iter().filter(|&it| it == root || rng.bool()),
                ))
                .unwrap(),
        }
        let orders = [Some(log.take()), (seed % 2 == 0).then(|| announced.take())];
        for order in orders.into_iter().flatten() {
            for [source, target] in &links {
                let last = order.iter().rposition(|it| it == source).unwrap();
                assert!(last < order.iter().position(|it| it == target).unwrap(), "seed {seed}");
            }
        }
    }
}

#[test]
fn an_observer_sees_the_whole_tree_before_each_way_of_deleting() {
    type Seen = Vec<(Option<u32>, Option<u32>)>;
    fn look(
        it: BeforeDelete<A>,
        links: ReadLinks<ChildOf>,
        b: ReadStorage<B>,
        mut seen: Write<Seen>,
    ) {
        let number = |entity| b.get(entity).map(|b| b.0);
        seen.push((number(it.entity()), links.target(it.entity()).and_then(number)));
    }
    for WayToDelete { name, delete } in ways_to_delete() {
        let mut world = World::new();
        world.observe(look);
        let holder = world.spawn(B(0));
        let top = world.spawn((A(0), B(1), Link(ChildOf, holder), Children([(A(0), B(2))])));
        world.remove_bundle::<A>(holder);
        delete(&mut world, top);
        assert_eq!(*world.fetch::<Seen>(), [(Some(2), Some(1)), (Some(1), Some(0))], "{name}");
        assert_eq!(awake(&world), [holder]);
    }
}

#[test]
fn its_commands_may_set_off_a_chain_of_any_length() {
    let mut world = World::new();
    world.observe(|it: BeforeDelete<A>, fuses: ReadLinks<Aims>, mut commands: Commands| {
        commands.spawn(B(0));
        fuses.targets(it.entity()).for_each(|next| commands.delete(next));
    });
    let last = world.spawn(A(0));
    let first = (1..5000).fold(last, |next, _| world.spawn((A(0), Link(Aims(0), next))));
    each_frame(move |mut commands: Commands| commands.delete(first)).run(&mut world).unwrap();
    assert_eq!([all::<A>(&world).len(), all::<B>(&world).len()], [0, 5000]);
}

#[test]
fn it_may_rescue_a_child_and_cannot_stop_the_deletion() {
    let mut world = World::new();
    world.observe(|it: BeforeDelete<A>, mut links: WriteLinks<ChildOf>| {
        let eldest = links.sources(it.entity()).next().unwrap();
        links.unlink(eldest, it.entity());
        Err::<(), _>("no heir")
    });
    world.observe(|_: BeforeDelete<A>| -> () { panic!("too late") });
    let owner = world.spawn((A(0), Children([B(1), B(2)])));
    assert_eq!(panic_of(|| world.delete_entity(owner)), "too late");
    assert!(all::<B>(&world).into_iter().map(|it| it.1).eq([B(1)]) && !world.is_alive(owner));
    assert_mentions(&each_frame(|| ()).run(&mut world).unwrap_err().to_string(), &["no heir"]);
}

#[test]
fn the_error_of_specs_names_the_relation_that_refuses() {
    let mut world = World::new();
    let [first, gate] = blanks(&mut world);
    let guard = world.spawn(Link(Guards(0), gate));
    let (error, position) = world.delete_entities(&[first, gate]).unwrap_err();
    assert!(error.is_refusal() && position == 1);
    assert_mentions(&error.to_string(), &["`Guards`", &format!("{gate:?}"), "Unlink"]);
    assert!(!world.delete_entity(first).unwrap_err().is_refusal());
    world.delete_entities(&[gate, guard]).unwrap();
}

#[test]
fn what_stays_at_maintain_holds_others_in_turn_and_is_reported() {
    let mut world = World::new();
    let [free, vault, tower] = blanks(&mut world);
    world.spawn((Link(ChildOf, tower), Link(Guards(0), vault)));
    world.spawn(Link(Guards(0), tower));
    let skipped = skipped_in(&mut world, |world| {
        [free, vault, tower].into_iter().for_each(|it| world.entities().delete(it).unwrap());
        world.maintain();
    });
    assert!(skipped.iter().map(|it| it.entity).eq([vault, tower]));
    assert_eq!([free, vault, tower].map(|it| world.is_alive(it)), [false, true, true]);
}

#[test]
fn a_child_that_comes_just_after_its_parent_has_gone_goes_too() {
    let ways: [fn(&mut Commands, [Entity; 3]); 6] = [
        |commands, [parent, ..]| {
            _ = commands.spawn((Link(ChildOf, parent), A(0), Children([A(1)])))
        },
        |commands, [parent, ..]| _ = commands.spawn((A(0), Link(Needs(0), parent))).id(),
        |commands, [parent, template, _]| {
            _ = commands.instantiate(template, (A(0), Link(ChildOf, parent)))
        },
        |commands, [parent, template, _]| {
            _ = commands.instantiate(template, (A(0), Link(ChildOf, parent))).id()
        },
        |commands, [parent, _, old]| commands.insert(old, (A(0), Link(ChildOf, parent))),
        |commands, [parent, ..]| {
            let child = commands.spawn(A(0)).id();
            commands.link(child, ChildOf, parent);
        },
    ];
    for (nth, adorn) in ways.into_iter().enumerate() {
        let mut world = World::new();
        let [top, template, old] = blanks(&mut world);
        let parent = if nth % 2 == 0 { top } else { world.spawn(Link(ChildOf, top)) };
        let kill = move |mut commands: Commands| commands.delete(top);
        let adorn = move |mut commands: Commands| adorn(&mut commands, [parent, template, old]);
        each_frame((kill, adorn)).run(&mut world).unwrap();
        assert_eq!(all::<A>(&world), [], "way {nth}");
    }
}

#[test]
fn an_old_entity_is_not_lost_to_a_stale_handle() {
    let mut world = World::new();
    let [stale, sword, other] = blanks(&mut world);
    world.run(|mut commands: Commands| commands.delete(stale));
    let skipped = skipped_in(&mut world, |world| {
        world.run(|mut commands: Commands| {
            commands.delete(other);
            commands.link(sword, ChildOf, stale);
        });
    });
    assert!(world.is_alive(sword) && skipped.len() == 1);
}

#[test]
fn a_bundle_in_which_one_part_would_undo_another_changes_nothing() {
    let mut world = World::new();
    let [e, orc, troll] = blanks(&mut world);
    let twice = || (B(0), A(1), Some(A(2)));
    let torn = || (B(0), Link(Aims(0), orc), Some(Link(Aims(0), troll)));
    let messages = [
        panic_of(|| world.insert_bundle(e, twice())),
        panic_of(|| world.run(|mut commands: Commands| commands.insert(e, twice()))),
        panic_of(|| world.run(|mut commands: Commands| _ = commands.instantiate(e, twice()).id())),
        panic_of(|| world.insert_bundle(e, torn())),
        panic_of(|| world.spawn(torn())),
        panic_of(|| world.spawn_batch([torn()])),
    ];
    messages[..3].iter().for_each(|it| assert_mentions(it, &["`A` twice"]));
    messages[3..].iter().for_each(|it| assert_mentions(it, &["two links of `Aims`"]));
    assert_eq!((awake(&world).len(), world.components_of(e).unwrap().len()), (3, 0));
    world.insert_bundle(e, (A(1), None::<A>, Link(Likes(0), orc), Link(Likes(0), troll))).unwrap();
}

/// Its links count how often they are dropped.
#[derive(Clone)]
struct Numbered<const TENS: u8, const ONES: u8>;

static DROPPED: AtomicUsize = AtomicUsize::new(0);

impl<const TENS: u8, const ONES: u8> Drop for Numbered<TENS, ONES> {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Relaxed);
    }
}

impl<const TENS: u8, const ONES: u8> Relation for Numbered<TENS, ONES> {
    const ON_DELETE: OnDelete = OnDelete::DeleteSources;
}

#[test]
fn a_deletion_finds_its_links_among_many_relations_even_after_a_restore() {
    fn six<const TENS: u8>(to: Entity) -> impl Bundle {
        let some = (
            Link(Numbered::<TENS, 0>, to),
            Link(Numbered::<TENS, 1>, to),
            Link(Numbered::<TENS, 2>, to),
        );
        (
            some,
            Link(Numbered::<TENS, 3>, to),
            Link(Numbered::<TENS, 4>, to),
            Link(Numbered::<TENS, 5>, to),
        )
    }
    let mut world = World::new();
    let [hub, gate] = blanks(&mut world);
    let spoke = world.spawn((six::<0>(hub), six::<1>(hub), six::<2>(hub)));
    world.spawn(Link(ChildOf, spoke));
    let guard = world.spawn(Link(Guards(0), gate));
    let start = Snapshot::take(&mut world, []).unwrap();
    for _ in 0..2 {
        let before = DROPPED.load(Relaxed);
        assert!(world.delete_entity(gate).is_err());
        world.delete_entity(hub).unwrap();
        assert_eq!((awake(&world), DROPPED.load(Relaxed) - before), (vec![gate, guard], 18));
        start.restore(&mut world, []).unwrap();
    }
}
