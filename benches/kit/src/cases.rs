//! Every case, with its target.

use std::{num::NonZero, thread::available_parallelism};

use crate::{
    Library::{
        self, Bevy, Compat, Flecs, Hecs, Legion, Parry, Reference, Rstar, Shipyard, Sparsey, Specs,
        Turnstile, Twin,
    },
    case::{Case, Goal, Metric, Slice, Target},
    net::{Match, Side},
    population::{Kind, Mix, Population},
    scene::{self, Layout, Scatter, Search, Task},
    work::{
        Delivery, Dirty, Executor, Feature, Hasher, Inspection, Join, Moving, Prefab, Reactor,
        Sending, Shape, SpecsOnly, Storage, Style, Title, Tree, Work, Written,
    },
};

const PEERS: &[Library] = &[Specs, Bevy, Hecs, Legion, Shipyard, Sparsey, Flecs];
const MILLION: usize = 1_000_000;

/// Long enough that tidying which is done only now and then falls into most slices.
const CHANGING_FRAMES: Slice = Slice::Counted { warm_up: 1, timed: 24 };

impl Case {
    fn specs_api(self, target: impl Into<Option<f64>>) -> Self {
        self.goal(Compat, PEERS, target)
    }

    fn own_api(self, target: impl Into<Option<f64>>) -> Self {
        self.goal(Turnstile, PEERS, target)
    }
}

pub fn all() -> Vec<Case> {
    let families = [
        controls,
        joins,
        default_storage,
        placement,
        groups,
        changes,
        tracking,
        systems,
        gameplay,
        rollback,
        scene,
        gpu,
        specs_only,
        replication,
        inspector,
        tickets,
        games,
        specs_game,
        scaling,
        sizes,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

fn controls() -> Vec<Case> {
    let game = Work::Game(Title::Battle, 100_000, Executor::Either);
    [
        (Case::new("control/join", Work::Join(Join::two_terms(Population::pairs(20_000)))), Compat),
        (Case::new("control/spawn", Work::SpawnDelete), Turnstile),
        (Case::new("control/game", game).on_threads(2).sliced(game_frames(100_000)), Turnstile),
    ]
    .into_iter()
    .map(|(case, ours)| {
        let target = Some(Target::Within(0.05));
        case.with(Goal { ours, rivals: &[Twin], metric: Metric::Time, target })
    })
    .collect()
}

fn stored(storage: Storage, population: Population) -> Join {
    Join { storage, ..Join::two_terms(population) }
}

/// After 100 rounds that each replace 5%.
fn worn(population: Population) -> Population {
    population.churned(100, population.count / 20)
}

fn join(name: &str, join: Join) -> Case {
    Case::new(format!("join/{name}"), Work::Join(join))
}

fn joins() -> Vec<Case> {
    let pairs = Population::pairs(20_000);
    let share = |percent| Join::two_terms(Population::new(100_000, Mix::Pairs(percent)));
    vec![
        join("for_each", Join::two_terms(pairs)).specs_api(0.95),
        join("plain-for", Join { style: Style::For, ..Join::two_terms(pairs) }).specs_api(1.0),
        join("dense-in-order", stored(Storage::Dense, pairs)).specs_api(1.1),
        join("dense-churned", stored(Storage::Dense, pairs.churned(1, pairs.count / 3)))
            .specs_api(2.0),
        join("1000-mixes", Join::two_terms(Population::new(20_000, Mix::Tagged))).specs_api(0.25),
        join("random-50%", share(50)).specs_api(3.2),
        join("random-2%", share(2)).specs_api(7.5),
        Case::new("lookup/random-order", Work::Lookup(Population::pairs(100_000), Storage::Vec))
            .specs_api(1.1),
    ]
}

fn default_storage() -> Vec<Case> {
    let styled = |name: &str, population, style| {
        let join = Join { style, ..stored(Storage::Default, population) };
        Case::new(format!("default/{name}"), Work::Join(join))
    };
    let case = |name, population| styled(name, population, Style::ForEach);
    let [large, small] = [100_000, 10_000].map(|count| Population::new(count, Mix::Bundles(50)));
    vec![
        case("fresh", large).own_api(1.0),
        case("churned", worn(large)).own_api(1.2).specs_api(2.0).memory_goal(
            Turnstile,
            &[Hecs],
            1.0,
        ),
        case("thinned", large.thinned(20_000)).own_api(3.3),
        styled("for-fresh", large, Style::For).own_api(1.0),
        styled("for-churned", worn(large), Style::For).own_api(1.0),
        Case::new("default/lookup", Work::Lookup(large, Storage::Default)).own_api(None),
        Case::new("default/churning", Work::Churn(large)).sliced(CHANGING_FRAMES).own_api(1.5),
        case("cold-fresh", small).sliced(Slice::Cold).own_api(1.1),
        case("cold-churned", worn(small)).sliced(Slice::Cold).own_api(1.1),
    ]
}

fn placement() -> Vec<Case> {
    let case = |name: &str, population| {
        Case::new(format!("bundles/{name}"), Work::Join(Join::two_terms(population)))
    };
    let [half, few] = [50, 2].map(|percent| Population::new(100_000, Mix::Bundles(percent)));
    vec![
        case("fresh-50%", half).own_api(1.0),
        case("fresh-2%", few).own_api(1.2),
        case("churned-50%", worn(half)).own_api(1.3),
        case("churned-2%", worn(few)).own_api(1.3),
        case("thinned-50%", half.thinned(20_000)).own_api(2.0),
    ]
}

fn groups() -> Vec<Case> {
    let share = |percent| {
        Work::Join(stored(Storage::Grouped, Population::new(100_000, Mix::LatePairs(percent))))
    };
    vec![
        Case::new("group/random-50%", share(50)).own_api(1.0),
        Case::new("group/random-2%", share(2)).own_api(1.0),
        Case::new("group/add-remove", Work::Regroup(100_000)).sliced(CHANGING_FRAMES).own_api(0.8),
    ]
}

fn changes() -> Vec<Case> {
    vec![
        Case::new("component/add-remove", Work::AddRemove).specs_api(0.8),
        Case::new("component/lazy", Work::AddRemoveDeferred).specs_api(0.5),
        Case::new("component/toggle", Work::Toggle).own_api(0.5),
        Case::new("spawn/single", Work::SpawnDelete).specs_api(3.0).own_api(2.0),
        Case::new("spawn/spawner", Work::SpawnDeleteBySpawner).own_api(1.0),
        Case::new("spawn/300-types", Work::SpawnDeleteAmongManyTypes).goal(
            Turnstile,
            &[Reference],
            1.2,
        ),
        Case::new("spawn/batch", Work::SpawnBatch).own_api(1.0),
        Case::new("spawn/commands", Work::SpawnDeleteDeferred).own_api(0.8),
    ]
}

fn tracking() -> Vec<Case> {
    let journal = |name, style| {
        let work = Work::WriteJournalled(Population::pairs(100_000), style);
        Case::new(name, work).goal(Turnstile, &[Reference], 1.1)
    };
    vec![
        journal("journal/for_each", Style::ForEach),
        journal("journal/plain-for", Style::For),
        Case::new("tracked/read-10-of-1m", Work::ReadChanges(Population::pairs(MILLION))).goal(
            Turnstile,
            &[Bevy, Shipyard],
            0.01,
        ),
        Case::new("tracked/write-all", Work::WriteTracked(Population::pairs(100_000))).goal(
            Turnstile,
            &[Bevy],
            1.0,
        ),
    ]
}

fn systems() -> Vec<Case> {
    let events = |name, sending, delivery| {
        Case::new(name, Work::Events(sending, delivery)).goal(Turnstile, &[Bevy], 1.0)
    };
    vec![
        Case::new("parallel/mandelbrot", Work::Mandelbrot).specs_api(1.03).own_api(None),
        Case::new("parallel/chains", Work::Chains).specs_api(1.03),
        Case::new("empty-systems/parallel", Work::EmptySystems(Executor::Parallel)).specs_api(0.35),
        Case::new("empty-systems/sequential", Work::EmptySystems(Executor::Sequential))
            .specs_api(1.25),
        Case::new("empty-systems/functions", Work::EmptySystems(Executor::Either)).goal(
            Turnstile,
            &[Bevy],
            0.5,
        ),
        Case::new("small-systems/40", Work::SmallSystems).goal(Turnstile, &[Bevy], 1.5),
        Case::new("tiny-systems/sequential", Work::TinySystems).goal(Compat, &[Specs], 1.0),
        events("events/next-frame", Sending::OneByOne, Delivery::NextFrame),
        events("events/same-frame", Sending::OneByOne, Delivery::SameFrame),
        events("events/batch", Sending::Batch, Delivery::NextFrame),
    ]
}

fn gameplay() -> Vec<Case> {
    let beside_bevy = [
        ("tree/wide-all", Work::Propagate(Tree::Wide, Moving::All), 0.7),
        ("tree/deep-all", Work::Propagate(Tree::Deep, Moving::All), 0.7),
        ("tree/wide-1%", Work::Propagate(Tree::Wide, Moving::FewLeaves), 0.5),
        ("tree/deep-1%", Work::Propagate(Tree::Deep, Moving::FewLeaves), 0.5),
        ("tree/spawn-delete", Work::SpawnDeleteTree, 0.8),
        ("tree/move-child", Work::MoveChildren, 0.1),
        ("react/hook", Work::React(Reactor::Hook), 0.5),
        ("react/observer", Work::React(Reactor::Observer), 1.0),
    ]
    .map(|(name, work, target)| Case::new(name, work).goal(Turnstile, &[Bevy], target));
    let beside_a_reference = [
        ("index/lookup-std", Work::FindByValue(Hasher::Std), 1.5),
        ("index/lookup-fx", Work::FindByValue(Hasher::Fx), 1.5),
        ("index/upkeep", Work::KeepIndexUp, 0.01),
        ("prefab/single", Work::Instantiate(Prefab::Single), 1.0),
        ("prefab/tree", Work::Instantiate(Prefab::Tree), 1.0),
    ]
    .map(|(name, work, target)| Case::new(name, work).goal(Turnstile, &[Reference], target));
    beside_bevy.into_iter().chain(beside_a_reference).collect()
}

fn rollback() -> Vec<Case> {
    let rewind = |name, written, [of_vecs, of_bevy]: [f64; 2]| {
        let case = Case::new(name, Work::Rewind(written)).goal(Turnstile, &[Reference], of_vecs);
        case.goal(Turnstile, &[Bevy], of_bevy)
    };
    let save =
        |name, count| Case::new(name, Work::SaveAndLoad(count)).goal(Turnstile, &[Reference], 1.5);
    vec![
        rewind("rollback/1%", Written::RareKind, [0.1, 0.01]),
        rewind("rollback/all", Written::All, [1.5, 0.1]),
        Case::new("rollback/compare", Work::Compare(MILLION)).goal(Turnstile, &[Reference], 2.0),
        save("save/100k", MILLION / 10),
        save("save/1m", MILLION),
    ]
}

fn replication() -> Vec<Case> {
    let all = Match {
        entities: 10_000,
        clients: 32,
        rooms: 1,
        percent_changing: 100,
        is_watched: true,
        timed: Side::Server,
    };
    let rooms = Match { entities: 100_000, clients: 100, rooms: 100, percent_changing: 10, ..all };
    let mut cases = Vec::new();
    for (name, game, target) in [
        ("all", all, 0.5),
        ("1%", Match { percent_changing: 1, ..all }, 0.1),
        ("rooms", rooms, 0.1),
        ("client", Match { clients: 1, timed: Side::Client, ..all }, 0.7),
    ] {
        let (ours, target_bytes) = (Turnstile, Some(Target::AtMost(0.9)));
        let bytes = Goal { ours, rivals: &[Bevy], metric: Metric::Bytes, target: target_bytes };
        let case = Case::new(format!("net/{name}"), Work::Replicate(game));
        cases.push(case.goal(ours, &[Bevy], target).with(bytes));
        let plain = Work::Replicate(Match { is_watched: false, ..game });
        cases.push(Case::new(format!("net/plain-{name}"), plain).goal(ours, &[Bevy], None));
    }
    let crowd = Case::new("net/1000-clients", Work::Replicate(Match { clients: 1000, ..rooms }));
    let bytes = Goal { ours: Turnstile, rivals: &[], metric: Metric::Bytes, target: None };
    cases.push(crowd.goal(Turnstile, &[], None).with(bytes));
    cases.push(Case::new("net/first-view", Work::FirstView(500_000)).goal(
        Turnstile,
        &[Reference],
        12.0,
    ));
    // Most of an iteration is the other side's, and not timed.
    cases.into_iter().map(|case| case.sliced(Slice::Counted { warm_up: 1, timed: 2 })).collect()
}

fn scene() -> Vec<Case> {
    const TREES: &[Library] = &[Parry, Rstar];
    let tasks: [(_, _, &[Library], _); 9] = [
        ("box-half", Task::Mark(scene::Shape::Box, 50), &[Reference], 1.2),
        ("frustum-half", Task::Mark(scene::Shape::Frustum, 50), &[Reference], 1.2),
        ("box-1%", Task::Mark(scene::Shape::Box, 1), &[Reference], 0.15),
        ("frustum-1%", Task::Mark(scene::Shape::Frustum, 1), &[Reference], 0.15),
        ("small-boxes", Task::Search(Search::Boxes), TREES, 1.0),
        ("rays", Task::Search(Search::Rays), TREES, 1.0),
        ("nearest", Task::Search(Search::Nearest), TREES, 1.0),
        ("frame", Task::Search(Search::Frame), TREES, 0.5),
        ("pairs", Task::Pairs, &[Parry], 0.8),
    ];
    let mut cases = Vec::new();
    for (size, count) in [("10k", 10_000), ("100k", 100_000), ("1m", MILLION)] {
        for (spread, scatter) in [("uniform", Scatter::Uniform), ("clustered", Scatter::Clustered)]
        {
            for (name, task, rivals, target) in tasks {
                let slice = match task {
                    Task::Mark(_, 1) if count < 100_000 => continue,
                    Task::Search(Search::Frame) | Task::Pairs => match count {
                        10_000 => Slice::Counted { warm_up: 1, timed: 4 },
                        _ => Slice::Counted { warm_up: 0, timed: 1 },
                    },
                    _ => Slice::Calibrated,
                };
                let work = Work::Scene(Layout { count, scatter }, task);
                let case = Case::new(format!("scene/{size}-{spread}-{name}"), work);
                cases.push(case.sliced(slice).goal(Turnstile, rivals, target));
            }
        }
    }
    let idle = Work::Scene(Layout { count: MILLION, scatter: Scatter::Uniform }, Task::Idle);
    cases.push(Case::new("scene/1m-idle", idle).goal(Turnstile, &[Reference], 2.0));
    for (name, work, target) in [
        ("scene/slot-again", Work::SaveSlotAgain, 0.05),
        ("scene/slot-frame", Work::FrameWhileSaving, 3.0),
    ] {
        let case = Case::new(name, work).sliced(Slice::Counted { warm_up: 0, timed: 1 });
        cases.push(case.goal(Turnstile, &[Reference], target));
    }
    cases
}

fn gpu() -> Vec<Case> {
    // Waiting for the GPU is off the clock, and may take far longer than what is on it.
    let counted = Slice::Counted { warm_up: 1, timed: 2 };
    let cases = [
        ("gpu/idle", Dirty::Nothing, Slice::Calibrated, 2.0),
        ("gpu/1%-scattered-watched", Dirty::ScatteredWatched, counted, 0.2),
        ("gpu/1%-scattered", Dirty::Scattered, counted, 0.7),
        ("gpu/1%-together", Dirty::Together, Slice::Counted { warm_up: 2, timed: 20 }, 1.5),
        ("gpu/all", Dirty::All, counted, 1.1),
    ];
    Vec::from(cases.map(|(name, dirty, slice, target)| {
        Case::new(name, Work::Mirror(dirty)).sliced(slice).goal(Turnstile, &[Reference], target)
    }))
}

fn specs_only() -> Vec<Case> {
    [
        ("flagged-join", SpecsOnly::Flagged, 20_000),
        ("deref-flagged-join", SpecsOnly::DerefFlagged, 20_000),
        ("restricted-join", SpecsOnly::Restricted, 20_000),
        ("lend-join-get", SpecsOnly::LendGet, 20_000),
        ("entries", SpecsOnly::Entries, 20_000),
        ("save", SpecsOnly::Save, 20_000),
        ("load-20k", SpecsOnly::Load, 20_000),
        ("load-1m", SpecsOnly::Load, MILLION),
    ]
    .into_iter()
    .map(|(name, part, count)| {
        let case = Case::new(format!("specs/{name}"), Work::Specs(part, count));
        let case = case.goal(Compat, &[Specs], 1.0);
        if count == MILLION { case.memory_goal(Compat, &[Specs], None) } else { case }
    })
    .collect()
}

fn inspector() -> Vec<Case> {
    let case = |name, inspection, target: Option<f64>| {
        Case::new(name, Work::Inspect(inspection)).goal(Turnstile, &[Reference], target)
    };
    vec![
        case("inspector/idle", Inspection::Idle, Some(1.02)),
        case("inspector/history", Inspection::History { is_scattered: false }, Some(1.2)),
        case("inspector/history-scattered", Inspection::History { is_scattered: true }, Some(1.2)),
        // Long enough for the page to refresh in each slice.
        case("inspector/page-1m", Inspection::PageOpen, Some(1.1))
            .sliced(Slice::Counted { warm_up: 0, timed: 150 }),
        case("inspector/who-changed", Inspection::WhoChanged, Some(5.0)),
    ]
}

fn tickets() -> Vec<Case> {
    let with = |name, feature, target| {
        let case = Case::new(name, Work::GameWith(feature, 100_000)).sliced(game_frames(100_000));
        case.goal(Turnstile, &[Reference], target)
    };
    vec![
        Case::new("ticket/uncontended", Work::Ticket).goal(Turnstile, &[Reference], 10.0),
        with("ticket/shared-dispatcher", Feature::SharedDispatcher, 1.05),
        with("ticket/shared-schedule", Feature::SharedSchedule, 1.05),
        with("profiling/on", Feature::Profiling, 1.02),
        with("view/nothing-new", Feature::ViewObserver, 1.02),
    ]
}

fn game_frames(entities: usize) -> Slice {
    match entities {
        // One frame passes more data than a cache holds, so there is nothing to warm.
        MILLION.. => Slice::Counted { warm_up: 0, timed: 1 },
        100_000.. => Slice::Counted { warm_up: 1, timed: 2 },
        3_000.. => Slice::Counted { warm_up: 8, timed: 32 },
        _ => Slice::Counted { warm_up: 16, timed: 64 },
    }
}

fn games() -> Vec<Case> {
    const RIVALS: &[Library] = &[Bevy, Hecs];
    let mut cases = Vec::new();
    for (name, title) in [("battle", Title::Battle), ("meadow", Title::Meadow)] {
        for (size, count, target) in
            [("300", 300, 0.8), ("3k", 3_000, 0.7), ("100k", 100_000, 0.65), ("1m", MILLION, 0.65)]
        {
            let work = Work::Game(title, count, Executor::Sequential);
            let case = Case::new(format!("game/{name}-{size}"), work)
                .on_threads(1)
                .sliced(game_frames(count))
                .goal(Turnstile, RIVALS, target);
            cases.push(match count {
                MILLION => case.memory_goal(Turnstile, RIVALS, 1.0),
                _ => case,
            });
        }
        let on_two = |suffix, work| {
            let case = Case::new(format!("game/{name}-100k-{suffix}"), work);
            case.on_threads(2).sliced(game_frames(100_000))
        };
        let beside_itself = on_two("second-core", Work::GameBesideOneThread(title, 100_000));
        let beside_peers = on_two("2-threads", Work::Game(title, 100_000, Executor::Either));
        cases.push(beside_itself.goal(Turnstile, &[Reference], 0.7));
        cases.push(beside_peers.goal(Turnstile, RIVALS, None));
    }
    cases
}

fn specs_game() -> Vec<Case> {
    let mut cases = Vec::new();
    for (size, count) in [("1k", 1_000), ("100k", 100_000), ("1m", MILLION)] {
        for (suffix, threads, executor) in
            [("1-thread", 1, Executor::Sequential), ("2-threads", 2, Executor::Parallel)]
        {
            let work = Work::SpecsGame(count, executor);
            let case = Case::new(format!("game/specs-{size}-{suffix}"), work).on_threads(threads);
            cases.push(case.sliced(game_frames(count)).goal(Compat, &[Specs], 0.5));
        }
    }
    cases
}

/// The same work on 1 to 16 threads, as far as the machine has cores.
fn scaling() -> Vec<Case> {
    let cores = available_parallelism().map_or(1, NonZero::get);
    let mut cases = Vec::new();
    for threads in [1, 2, 4, 8, 16].into_iter().filter(|&threads| threads <= cores) {
        let executor = if threads == 1 { Executor::Sequential } else { Executor::Either };
        let game = |title, count| (Work::Game(title, count, executor), game_frames(count));
        let light = |count| (Work::ParallelJoin(Population::pairs(count)), Slice::Calibrated);
        for (name, (work, slice)) in [
            ("battle-3k", game(Title::Battle, 3_000)),
            ("battle-100k", game(Title::Battle, 100_000)),
            ("battle-1m", game(Title::Battle, MILLION)),
            ("meadow-100k", game(Title::Meadow, 100_000)),
            ("systems", (Work::IndependentSystems, Slice::Calibrated)),
            ("mandelbrot", (Work::Mandelbrot, Slice::Calibrated)),
            ("join-10k", light(10_000)),
            ("join-1m", light(MILLION)),
        ] {
            let case = Case::new(format!("scaling/{name}-on-{threads}"), work).on_threads(threads);
            cases.push(case.sliced(slice).goal(Turnstile, &[Bevy], None));
        }
    }
    cases
}

/// Whether the figures above hold for other shapes and counts.
fn sizes() -> Vec<Case> {
    let shaped = |name: &str, shape, kind| {
        join(name, Join { shape, ..Join::two_terms(Population::new(20_000, Mix::Only(kind))) })
    };
    let counted = |name, count| join(name, Join::two_terms(Population::pairs(count)));
    let terms = (1..=6).map(|n| {
        shaped(&format!("terms-{n}"), Shape::Terms(n), Kind::Six).specs_api((n == 6).then_some(1.0))
    });
    let others = [
        shaped("width-3", Shape::Wide3, Kind::Wide3).specs_api(None),
        shaped("width-16", Shape::Wide16, Kind::Wide16).specs_api(None),
        counted("count-100", 100).specs_api(1.5),
        counted("count-1m", MILLION).specs_api(None).memory_goal(Compat, PEERS, None),
        // legion would need over 4 GB, and most of the case's time to fill them.
        counted("count-10m", 10 * MILLION).goal(Compat, &[Specs, Bevy, Hecs, Shipyard], None),
    ];
    terms.chain(others).collect()
}
