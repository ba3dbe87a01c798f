//! Skips, junctions and checkpoints. The large plans would not finish if their cost were quadratic.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use shred::{ResourceId, World};
use turnstile_dispatcher::{
    Cause,
    internal::{Access, Flow, FrameWorld, Slot, Step},
};

use crate::support::{AnyPlan, long, push, push_flow, run, step};

fn junction(plan: &mut AnyPlan<'_>, leaders: impl IntoIterator<Item = usize>) -> usize {
    let mut junction = Step::junction();
    leaders.into_iter().for_each(|leader| junction.wait_for(leader, Cause::Commands));
    push(plan, junction, || unreachable!("a junction has no work"))
}

fn after(leader: usize, mut step: Step) -> Step {
    step.wait_for(leader, Cause::Declared);
    step
}

#[test]
fn a_skipped_step_is_shown_as_skipped_and_lets_the_others_go_on() {
    for make in [step, long] {
        let mut plan = AnyPlan::default();
        push_flow(&mut plan, make("idle"), || Flow::Skipped);
        push_flow(&mut plan, Step::new("exclusive", Access::everything()).checkpoint(), || {
            Flow::Skipped
        });
        push(&mut plan, after(0, make("busy")), || ());
        plan.set_profiling(true);
        for _ in 0..3 {
            assert_eq!(run(&mut plan), None);
            let profile = plan.profile().unwrap();
            let counts = profile.systems.iter().map(|system| (system.runs, system.skipped));
            assert!(counts.eq([(0, 1), (0, 1), (1, 0)]), "{profile}");
            assert_eq!(profile.critical_path, [2]);
            let table = profile.to_string();
            assert!(table.contains("idle (skipped)\n") && table.contains("busy\n"), "{table}");
        }
    }
}

#[test]
fn junctions_are_invisible() {
    let mut plan = AnyPlan::default();
    let [a, b] = ["a", "b"].map(|name| push(&mut plan, step(name), || ()));
    let inner = junction(&mut plan, [a]);
    let outer = junction(&mut plan, [inner, b]);
    push(&mut plan, after(outer, step("c")), || ());
    plan.push_barrier();
    junction(&mut plan, []);
    push(&mut plan, Step::new("d", Access::default()), || ());
    plan.set_profiling(true);
    run(&mut plan);

    let (graph, profile) = (plan.graph(), plan.profile().unwrap());
    assert!(graph.nodes.iter().map(|node| &node.name).eq(["a", "b", "c", "d"]));
    assert!(profile.systems.iter().map(|system| &system.name).eq(["a", "b", "c", "d"]));
    let edges: Vec<_> =
        graph.edges.iter().map(|edge| (edge.from, edge.to, edge.causes.clone())).collect();
    let declared = vec![Cause::Declared];
    assert_eq!(edges, [(0, 2, declared.clone()), (1, 2, declared), (2, 3, vec![Cause::Barrier])]);
    assert_eq!(profile.critical_path[1..], [2, 3]);
}

#[test]
fn two_large_groups_wait_through_a_long_chain_of_junctions() {
    const GROUP: usize = 30_000;
    let ended = AtomicUsize::new(0);
    let mut plan = AnyPlan::default();
    (0..GROUP).for_each(|_| _ = push(&mut plan, long("first"), || _ = ended.fetch_add(1, SeqCst)));
    let first = junction(&mut plan, 0..GROUP);
    let last = (0..GROUP).fold(first, |leader, _| junction(&mut plan, [leader]));
    for _ in 0..GROUP {
        push(&mut plan, after(last, long("second")), || {
            assert!(ended.fetch_add(1, SeqCst) >= GROUP)
        });
    }
    plan.set_profiling(true);
    run(&mut plan);
    assert_eq!([ended.load(SeqCst), plan.profile().unwrap().systems.len()], [2 * GROUP; 2]);
}

/// Runs frames of workloads that each have data of their own, and halt in every other frame.
fn halt_often(mut with_world: impl FnMut(&mut dyn FnMut(FrameWorld<'_>))) {
    const WORKLOADS: usize = 20_000;
    for make in [step, long] {
        let (frame, ran) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let mut plan = AnyPlan::default();
        for number in 0..WORKLOADS as u64 {
            let mut access = Access::default();
            access.write(Slot::named(ResourceId::new_with_dynamic_id::<u8>(number), "u8"));
            push(&mut plan, Step::new("owner", access), || ());
            let system =
                push(&mut plan, make("system").two_stage(), || _ = ran.fetch_add(1, SeqCst));
            push_flow(&mut plan, after(system, step("commands").checkpoint()), || {
                [Flow::Continue, Flow::Halt][frame.load(SeqCst) % 2]
            });
        }
        for number in 1..=3 {
            frame.store(number, SeqCst);
            let (mut rest, mut halts) = (plan.all(), 0);
            while !rest.is_empty() {
                plan.ask(rest.start..rest.start + 3);
                with_world(&mut |world| {
                    let halted = plan.run(rest.clone(), world);
                    halts += usize::from(halted.is_some());
                    rest.start = halted.map_or(rest.end, |checkpoint| checkpoint + 1);
                });
                assert_eq!(ran.load(SeqCst), (number - 1) * WORKLOADS + rest.start / 3);
            }
            assert_eq!(halts, number % 2 * WORKLOADS);
        }
    }
}

#[test]
fn a_run_that_halts_does_not_pay_for_the_rest_of_the_plan() {
    let world = World::empty();
    halt_often(|run| run((&world).into()));
}

#[cfg(feature = "parallel")]
#[test]
fn nor_does_it_in_a_shared_world() {
    let shared = turnstile_dispatcher::SharedWorld::new(World::empty());
    halt_often(|run| run(shared.frame().unwrap().world()));
}

#[cfg(feature = "parallel")]
#[test]
fn idle_and_exclusive_steps_leave_a_cheap_plan_cheap() {
    use turnstile_dispatcher::internal::Work;

    /// Only a run in order lends the steps a resource.
    struct Observing<'a>(&'a AtomicUsize);

    impl Work for Observing<'_> {
        fn run(&mut self, world: FrameWorld<'_>) -> Flow {
            self.0.fetch_add(world.lent::<u8>().is_none().into(), SeqCst);
            Flow::Continue
        }
    }

    let by_tickets = AtomicUsize::new(0);
    let mut plan = AnyPlan::default();
    for _ in 0..2 {
        plan.push(step("cheap"), Box::new(Observing(&by_tickets)));
        push_flow(&mut plan, long("idle"), || Flow::Skipped);
        push_flow(&mut plan, Step::new("exclusive", Access::everything()).checkpoint(), || {
            Flow::Halt
        });
    }
    let world = World::empty();
    let mut frame = || {
        for start in [0, 3] {
            let world = FrameWorld::from(&world).lending(Some(&0_u8));
            assert_eq!(plan.run(start..6, world), Some(start + 2));
            plan.work_at_checkpoint(start + 2, |_| {
                (0..50_000).for_each(|n| _ = std::hint::black_box(n))
            });
        }
        by_tickets.swap(0, SeqCst)
    };
    assert_eq!(frame(), 2);
    assert!((0..100).any(|_| frame() == 0));
}
