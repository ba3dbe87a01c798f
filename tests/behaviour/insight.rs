//! Profiles, graphs, reports and spans.

use std::time::Duration;

use turnstile_ecs::{
    prelude::*,
    schedule::{Cause, Graph, Profile},
};

use crate::{
    dispatcher::on_every_pool,
    probe::{probe, world_with_cells},
    support::{A, B, C, Hp, WORD, assert_mentions, report},
};

fn push(_: WriteStorage<A>) {}
fn drag(_: ReadStorage<A>, _: WriteStorage<B>) {}
fn draw(_: ReadStorage<A>, _: ReadStorage<B>) {}

fn causes<'g>(graph: &'g Graph, from: &str, to: &str) -> &'g [Cause] {
    let name = |node: usize| graph.nodes[node].name.as_str();
    let edge = graph.edges.iter().find(|edge| (name(edge.from), name(edge.to)) == (from, to));
    edge.map_or(&[], |edge| &edge.causes)
}

#[test]
fn each_edge_of_a_schedule_names_its_data_or_its_rule() {
    fn is_on() -> bool {
        true
    }
    fn fire(_: Commands) {}
    fn idle() {}

    let schedule = Schedule::builder()
        .add(Stage::Update, (push, drag, draw).chain())
        .add(Stage::Last, (workload("guns", fire.run_if(is_on)), idle).chain())
        .build()
        .unwrap();
    let (graph, data) = (schedule.graph(), |name: &str| Cause::Data(name.into()));
    assert_eq!(causes(&graph, "push", "drag"), [data("A"), Cause::Declared]);
    assert_eq!(causes(&graph, "push", "draw"), [data("A")]);
    assert_eq!(causes(&graph, "draw", "is_on"), [Cause::Barrier]);
    assert_eq!(causes(&graph, "is_on", "fire"), [Cause::Condition]);
    assert_eq!(causes(&graph, "fire", "commands of guns"), [Cause::Commands]);
    assert_eq!(causes(&graph, "commands of guns", "idle"), [Cause::Commands]);
    assert!(graph.nodes[1].writes == ["B"] && graph.nodes[1].reads.contains(&"A".into()));
    assert_mentions(&graph.to_dot(), &["n0 [label=\"push\"]", "n0 -> n2 [label=\"A\""]);
}

#[test]
fn a_dispatchers_graph_names_storages_resources_and_barriers() {
    struct Old;

    impl<'a> System<'a> for Old {
        type SystemData = (WriteStorage<'a, C>, Write<'a, Duration>);

        fn run(&mut self, _: Self::SystemData) {}
    }

    let graph = DispatcherBuilder::new()
        .with(Old, "first", &[])
        .with(Old, "second", &[])
        .with_barrier()
        .with(probe(&[], &[], |_| ()), "third", &[])
        .with_thread_local(Old)
        .build()
        .graph();
    let mut shared: Vec<_> =
        causes(&graph, "first", "second").iter().map(Cause::to_string).collect();
    shared.sort();
    assert_eq!(shared, ["C", "Duration"]);
    assert_eq!(causes(&graph, "second", "third"), [Cause::Barrier]);
    assert_eq!(causes(&graph, "third", "Old"), [Cause::WholeWorld]);
}

#[test]
fn hostile_names_stay_text() {
    let name = "a\"]; n9 [label=\"\\N &lt;b>\n\u{1b}[2J\\";
    let mut schedule = Schedule::builder().add(Stage::Update, push.label(name)).build().unwrap();
    schedule.set_profiling(true);
    schedule.run(&mut World::new()).unwrap();

    assert_eq!(schedule.graph().nodes[0].name, name);
    let label = r#"n0 [label="a\"]; n9 [label=\"\\N &amp;lt;b>\\n\\u{1b}[2J\\"];"#;
    assert!(schedule.graph().to_dot().lines().any(|line| line.trim() == label));
    let table = schedule.profile().unwrap().to_string();
    assert!(table.lines().count() == 3 && !table.contains('\u{1b}'), "{table}");
}

#[test]
fn a_profile_covers_the_latest_frame_and_only_while_it_is_on() {
    let step = Duration::from_millis(10);
    let builder = Schedule::builder().with_fixed_step(step).add(Stage::Startup, push);
    let mut schedule = builder.add(Stage::Fixed, drag).add(Stage::Update, draw).build().unwrap();
    let mut world = World::new();
    assert_eq!(schedule.profile(), None);
    schedule.set_profiling(true);
    let runs = |profile: &Profile| Vec::from_iter(profile.systems.iter().map(|system| system.runs));
    for (steps, expected) in [(3, [1, 3, 1]), (0, [0, 0, 1]), (1, [0, 1, 1]), (1, [0, 1, 1])] {
        schedule.run_for(&mut world, step * steps).unwrap();
        let profile = schedule.profile().unwrap();
        assert_eq!(runs(&profile), expected);
        assert!(profile.critical_path.iter().copied().eq((0..3).filter(|&n| expected[n] > 0)));
        assert_mentions(&profile.to_string(), &["* draw", "critical path"]);
    }
    schedule.set_profiling(false);
    assert_eq!(schedule.profile(), None);
}

#[test]
fn the_critical_path_is_the_longest_chain_of_the_times_that_were_measured() {
    let work = |rounds: u32| move |_: &World| (0..rounds).for_each(|n| _ = std::hint::black_box(n));
    let builder = || {
        DispatcherBuilder::new()
            .in_written_order()
            .with(probe(&[], &[0], work(10)), "source", &[])
            .with(probe(&[0], &[1], work(20_000)), "long", &[])
            .with(probe(&[0], &[2], work(10)), "short", &[])
            .with(probe(&[1, 2], &[], work(10)), "sink", &[])
            .with_thread_local(probe(&[], &[], work(10)))
    };
    for mut dispatcher in on_every_pool(builder) {
        dispatcher.set_profiling(true);
        let world = world_with_cells();
        for _ in 0..3 {
            dispatcher.dispatch(&world);
            let profile = dispatcher.profile().unwrap();
            let [source, long, short, sink, local] = &profile.systems[..] else {
                panic!("{profile}")
            };
            let middle = long.running.max(short.running);
            let total = source.running + middle + sink.running + local.running;
            assert_eq!(profile.critical_time(), total);
            assert!(profile.systems.iter().all(|system| system.runs == 1));
            assert!(sink.waiting >= source.running + middle && long.running > Duration::ZERO);
        }
    }
}

#[test]
fn a_world_reports_its_storages_and_an_entitys_components() {
    let mut world = World::new();
    let all = world.spawn_batch((0..2 * WORD + 1).map(|n| (Hp(n), A(n))));
    world.write_storage::<A>().disable(all[0]);
    world.register::<C>();

    let whole = world.inspect();
    assert_eq!(whole.entities, all.len());
    assert!(whole.storages.iter().map(|storage| &storage.component).eq(["A", "C", "Hp"]));
    let a = report(&world, "A");
    assert_eq!((a.count, a.disabled, a.words, a.full_words), (all.len() - 1, 1, 3, 1));
    assert_eq!((a.fullness(), report(&world, "C").fullness()), (2.0 / 3.0, 0.0));
    assert!(a.bytes.unwrap() >= all.len() * size_of::<A>());
    assert_mentions(&whole.to_string(), &["67%  A", &format!("{} entities", all.len())]);
    assert_eq!(world.components_of(all[0]).unwrap(), ["A (disabled)", "Hp"]);
}
