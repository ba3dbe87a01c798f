//! Links, their data, their join terms, and what deletions do to them.

use turnstile_ecs::{OnDelete, prelude::*, relation::RelationError};

use crate::{support::*, tools::*};

macro_rules! relations {
    ($($name:ident: $many:literal, $on_delete:ident, $acyclic:literal;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name(pub u32);

        impl Relation for $name {
            const MANY_TARGETS: bool = $many;
            const ON_DELETE: OnDelete = OnDelete::$on_delete;
            const ACYCLIC: bool = $acyclic;
        }
    )*};
}

relations! {
    Aims: false, Unlink, false;
    Likes: true, Unlink, false;
    Needs: true, DeleteSources, false;
    Guards: false, Refuse, false;
    Follows: true, Unlink, true;
}

pub fn sources<R: Relation>(world: &World, target: Entity) -> Vec<Entity> {
    world.links::<R>().sources(target).collect()
}

pub fn targets<R: Relation>(world: &World, source: Entity) -> Vec<Entity> {
    world.links::<R>().targets(source).collect()
}

fn is_unused<R: Relation>(world: &World) -> bool {
    let links = world.links::<R>();
    links.outgoing().join().count() + links.incoming().join().count() == 0
}

#[test]
fn with_one_target_a_new_link_takes_the_place_of_the_old() {
    let mut world = World::new();
    let [first, second, orc, troll] = blanks(&mut world);
    assert!(is_unused::<Aims>(&world));
    assert_eq!(world.link(first, Aims(1), orc), Ok(None));
    assert_eq!(world.link(second, Aims(2), orc), Ok(None));
    assert_eq!(world.link(first, Aims(3), orc), Ok(Some(Aims(1))));
    assert_eq!(sources::<Aims>(&world, orc), [first, second]);
    assert_eq!(world.link(first, Aims(4), troll), Ok(Some(Aims(3))));
    assert_eq!([orc, troll].map(|it| sources::<Aims>(&world, it)), [[second], [first]]);
    assert_eq!(world.links_mut::<Aims>().unlink(first, orc), None);
    assert_eq!(world.remove_bundle(first), Some(Link(Aims(4), troll)));
    assert_eq!(sources::<Aims>(&world, troll), []);
}

#[test]
fn with_many_targets_each_link_has_its_data_and_its_place() {
    let mut world = World::new();
    let [a, b, c] = blanks(&mut world);
    let mut likes = world.links_mut::<Likes>();
    for (n, (source, target)) in (0..).zip([(a, c), (a, b), (b, c), (a, a), (c, a)]) {
        likes.link(source, Likes(n), target).unwrap();
    }
    likes.get_mut(a, b).unwrap().0 = 9;
    assert!(likes.targets(a).with_data().eq([(c, &Likes(0)), (b, &Likes(9)), (a, &Likes(3))]));
    assert!(likes.sources(c).rev().eq([b, a]));
    assert!(likes.ancestors(a).eq([c, b]) && likes.descendants(b).eq([a, c]));
    assert_eq!((likes.unlink(a, b), likes.get(a, b)), (Some(Likes(9)), None));
    drop(likes);
    assert_eq!(world.remove_bundle(a), Some(Link(Likes(0), c)));
    assert_eq!((targets::<Likes>(&world, a), sources::<Likes>(&world, a)), (vec![], vec![c]));
}

#[test]
fn a_stale_handle_has_no_links_and_gets_none() {
    let mut world = World::new();
    let [stale, other] = blanks(&mut world);
    world.delete_entity(stale).unwrap();
    let heir = world.spawn(Link(Likes(0), other));
    world.link(other, Likes(0), heir).unwrap();
    assert_eq!(heir.id(), stale.id());
    assert_eq!([sources::<Likes>(&world, stale), targets::<Likes>(&world, stale)], [[]; 2]);
    assert_eq!(world.links_mut::<Likes>().unlink(stale, other), None);
    assert_eq!(world.link(stale, Likes(0), other), Err(RelationError::Dead(stale)));
    let skipped = skipped_in(&mut world, |world| _ = world.spawn((Link(Likes(0), stale), A(1))));
    assert_eq!(skipped[0].refusal, Some(RelationError::Dead(stale)));
    assert_eq!(get(&world, skipped[0].entity), Some(A(1)));
}

#[test]
fn each_way_of_deleting_a_target_does_what_its_relations_say() {
    for WayToDelete { name, delete } in ways_to_delete() {
        let mut world = World::new();
        let [target, fan, needy, needier, other] = [0; 5].map(|n| world.spawn(A(n)));
        world.insert_bundle(fan, (Link(Aims(0), target), Link(Likes(0), needier))).unwrap();
        world.insert_bundle(needy, (Link(Needs(0), other), Link(Needs(0), target))).unwrap();
        world.insert_bundle(needier, (Link(ChildOf, needy), Link(Guards(0), target))).unwrap();
        world.insert_bundle(target, (Link(Needs(0), needier), Link(Guards(0), other))).unwrap();
        delete(&mut world, target);
        assert_eq!(awake(&world), [fan, other], "{name}");
        assert_eq!(world.read_storage::<A>().count(), 2);
        assert!(is_unused::<Aims>(&world) && is_unused::<Likes>(&world), "{name}");
        assert!(is_unused::<Needs>(&world) && is_unused::<Guards>(&world), "{name}");
    }
}

#[test]
fn each_way_of_deleting_is_refused_and_then_forgotten() {
    for WayToDelete { name, delete } in ways_to_delete() {
        let mut world = World::new();
        let castle = world.spawn(());
        let gate = world.spawn(Link(ChildOf, castle));
        let guard = world.spawn(Link(Guards(0), gate));
        delete(&mut world, castle);
        assert_eq!(targets::<Guards>(&world, guard), [gate], "{name}");
        world.delete_entity(guard).unwrap();
        world.maintain();
        assert_eq!(awake(&world), [castle, gate], "{name}");
    }
}

#[test]
fn a_refusal_names_the_link_and_holds_up_no_other_command() {
    let mut world = World::new();
    let [before, gate, after] = blanks(&mut world);
    let guard = world.spawn(Link(Guards(0), gate));
    let error = world.try_delete(gate).unwrap_err();
    let (gate_name, guard_name) = (format!("{gate:?}"), format!("{guard:?}"));
    assert_mentions(&error.to_string(), &["`Guards`", &gate_name, &guard_name, "Unlink"]);
    let order = [before, gate, before, after, guard, gate];
    let skipped = skipped_in(&mut world, |world| {
        world.run(|mut commands: Commands| order.into_iter().for_each(|e| commands.delete(e)));
    });
    let skipped: Vec<_> = skipped.into_iter().map(|it| (it.entity, it.refusal)).collect();
    assert_eq!(skipped, [(gate, Some(error)), (before, None)]);
    assert_eq!(awake(&world), []);
    assert_eq!(world.try_delete(gate), Err(RelationError::Dead(gate)));
}

#[test]
fn a_cycle_is_refused_and_shown_by_its_shortest_way() {
    let mut world = World::new();
    let [a, b, c, d] = blanks(&mut world);
    for (source, target) in [(a, b), (b, c), (c, d), (b, d)] {
        world.link(source, Follows(0), target).unwrap();
    }
    let error = world.link(d, Follows(0), a).unwrap_err();
    let way = format!("{d:?} -> {a:?} -> {b:?} -> {d:?}");
    assert_mentions(&error.to_string(), &["`Follows`", &way, "Unlink"]);
    let error = world.link(a, ChildOf, a).unwrap_err();
    assert!(matches!(error, RelationError::Cycle { cycle, .. } if cycle == [a]));
    assert_eq!(targets::<Follows>(&world, d), []);
}

#[test]
fn both_directions_are_join_terms_in_systems_of_specs_kind() {
    struct Aim;

    impl<'a> System<'a> for Aim {
        type SystemData = (Entities<'a>, ReadStorage<'a, A>, WriteLinks<'a, Aims>);

        fn run(&mut self, (entities, towers, mut aims): Self::SystemData) {
            // It is not committed yet.
            let orc = entities.create();
            for (tower, a) in (&entities, &towers).join().filter(|(_, a)| a.0 > 0) {
                aims.link(tower, Aims(a.0), orc).unwrap();
            }
        }
    }

    let (mut world, mut dispatcher) =
        (World::new(), DispatcherBuilder::new().with(Aim, "", &[]).build());
    dispatcher.setup(&mut world);
    let [idle, first, second] = [0, 1, 2].map(|n| world.spawn(A(n)));
    dispatcher.dispatch(&world);
    world.run(|entities: Entities, towers: ReadStorage<A>, aims: ReadLinks<Aims>| {
        assert!((&entities, aims.outgoing()).join().map(|it| it.0).eq([first, second]));
        assert!((&entities, &towers, !aims.outgoing()).join().map(|it| it.0).eq([idle]));
        let attackers: Vec<_> = aims.incoming().join().collect();
        assert!((attackers[0].mask(), &towers).join().map(|it| it.1.0).eq([1, 2]));
        let counts = (&towers, aims.outgoing().maybe()).join().map(|it| it.1.map(|to| to.len()));
        assert!(counts.eq([None, Some(1), Some(1)]));
    });
}

#[test]
fn no_link_stays_after_delete_all_even_if_their_drops_panic() {
    #[derive(Clone)]
    struct Brittle;

    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("crack");
        }
    }

    impl Relation for Brittle {
        const MANY_TARGETS: bool = true;
    }

    let mut world = World::new();
    let ends: [_; 3] = blanks(&mut world);
    for (source, target) in ends.into_iter().flat_map(|a| ends.map(|b| (a, b))) {
        world.insert_bundle(source, (Link(Brittle, target), Link(Guards(0), target))).unwrap();
    }
    assert_eq!(panic_of(|| world.delete_all()), "crack");
    assert!(is_unused::<Brittle>(&world) && is_unused::<Guards>(&world));
}
