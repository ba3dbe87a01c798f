//! `in_order`: systems that conflict run as they are written, and the others overlap.

use turnstile_ecs::{
    prelude::*,
    schedule::{BuildError, Systems},
};

use crate::support::{A, B};

#[derive(Default)]
struct Trail<const ID: usize>(Vec<u32>);

fn leave<const ID: usize>(mark: u32) -> Systems {
    (move |mut trail: Write<Trail<ID>>| trail.0.push(mark)).into_systems()
}

fn played<Marker>(systems: impl IntoSystems<Marker>) -> World {
    let mut world = World::new();
    Schedule::builder().add(Stage::Update, systems).build().unwrap().run(&mut world).unwrap();
    world
}

#[test]
fn it_orders_nested_tuples_workloads_and_conditions() {
    let has_three = |trail: Read<Trail<0>>| trail.0.len() == 3;
    let systems = (
        leave::<0>(1),
        (leave::<0>(2), leave::<1>(1), leave::<0>(3)),
        workload("late", (leave::<0>(4), leave::<1>(2))).run_if(has_three),
        vec![leave::<0>(5), leave::<0>(6)],
    );
    let world = played(systems.in_order());
    assert_eq!(world.fetch::<Trail<0>>().0, [1, 2, 3, 4, 5, 6]);
    assert_eq!(world.fetch::<Trail<1>>().0, [1, 2]);
}

#[test]
fn a_member_that_waits_for_an_outsider_keeps_its_place() {
    let members = (leave::<0>(2).after("outsider"), leave::<0>(3)).in_order();
    let world = played((members, leave::<0>(1).label("outsider")));
    assert_eq!(world.fetch::<Trail<0>>().0, [1, 2, 3]);
}

#[test]
fn a_conflict_with_an_outsider_and_a_contrary_order_are_refused() {
    let build = |systems: Systems| Schedule::builder().add(Stage::Update, systems).build();
    let outsider = ((leave::<0>(1), leave::<1>(1)).in_order(), leave::<0>(2)).into_systems();
    assert!(matches!(build(outsider), Err(BuildError::Ambiguous { .. })));
    let contrary = (leave::<0>(1).label("first"), leave::<0>(2).before("first")).in_order();
    let message = build(contrary).unwrap_err().to_string();
    assert!(message.contains("cycle") && message.contains("`in_order`"), "{message}");
}

#[test]
fn later_systems_see_events_a_workloads_commands_and_an_exclusive_systems_work() {
    let spawn = |mut commands: Commands| _ = commands.spawn(A(1));
    let send = |a: ReadStorage<A>, mut counts: EventWriter<usize>| counts.send(a.count());
    let hear = |counts: turnstile_ecs::SameFrameReader<usize>, mut heard: Write<Vec<usize>>| {
        heard.extend(counts.iter());
    };
    let double = |world: &mut World| world.fetch_mut::<Vec<usize>>().extend_from_within(..);
    let world = played((workload("spawn", spawn), send, hear, double).in_order());
    assert_eq!(*world.fetch::<Vec<usize>>(), [1, 1]);
}

#[test]
fn only_conflicts_become_edges() {
    fn first(_: WriteStorage<A>, _: Commands) {}
    fn second(_: WriteStorage<B>, _: Commands) {}
    fn third(_: ReadStorage<A>, _: Entities) {}
    fn fourth(_: Entities) {}
    let systems = (first, second, third, fourth).in_order();
    let graph = Schedule::builder().add(Stage::Update, systems).build().unwrap().graph();
    let name = |node: usize| graph.nodes[node].name.as_str();
    let edges: Vec<_> = graph.edges.iter().map(|edge| [name(edge.from), name(edge.to)]).collect();
    assert_eq!(edges, [["first", "third"], ["third", "fourth"]]);
}

#[cfg(feature = "parallel")]
#[test]
fn a_system_overtakes_one_that_waits_for_its_data() {
    use crate::support::{Rendezvous, pool};

    let both = Rendezvous::of(2);
    let [one, other] = [both.clone(), both.clone()];
    let slow = move |mut trail: Write<Trail<0>>| {
        one.meet();
        trail.0.push(1);
    };
    let free = move |_: Write<Trail<1>>| other.meet();
    let builder = Schedule::builder().with_pool(pool(2));
    let systems = (slow, leave::<0>(2), free).in_order();
    let mut world = World::new();
    builder.add(Stage::Update, systems).build().unwrap().run(&mut world).unwrap();
    assert!(both.is_over());
    assert_eq!(world.fetch::<Trail<0>>().0, [1, 2]);
}
