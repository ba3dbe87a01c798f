//! The derive macros, used by full path so that they cannot lean on an import.

#![cfg(feature = "derive")]

use std::any::TypeId;

use turnstile_ecs as ecs;
use turnstile_ecs::{
    join::Join as _,
    world::{WorldExt as _, WorldOps as _},
};

#[derive(ecs::Component, Debug, PartialEq)]
struct Hp(u8);

#[derive(ecs::Component, Debug, PartialEq)]
#[storage(ecs::prelude::VecStorage)]
struct Held<T: Send + Sync + 'static>(T);

#[test]
fn component_picks_its_storage() {
    #[derive(ecs::Component)]
    #[storage(ecs::prelude::FlaggedStorage<Self, ecs::prelude::VecStorage<Self>>)]
    enum Mood {}

    fn is_kept_in<C: ecs::Component, S: 'static>() -> bool {
        TypeId::of::<C::Storage>() == TypeId::of::<S>()
    }
    assert!(is_kept_in::<Hp, ecs::prelude::PagedStorage<Hp>>());
    assert!(is_kept_in::<Held<u8>, ecs::prelude::VecStorage<Held<u8>>>());
    assert!(
        is_kept_in::<Mood, ecs::prelude::FlaggedStorage<Mood, ecs::prelude::VecStorage<Mood>>>()
    );
}

#[test]
fn system_data_nests_and_lists_what_its_fields_use() {
    use ecs::prelude::{ResourceId, SystemData};

    #[derive(SystemData)]
    struct Counters<'w, T: Default + ecs::prelude::Resource>(
        ecs::prelude::Read<'w, T>,
        ecs::prelude::Write<'w, u32>,
    );

    #[derive(SystemData)]
    struct Data<'a> {
        counters: Counters<'a, u8>,
        hp: ecs::prelude::WriteStorage<'a, Hp>,
    }

    let ids = [ResourceId::new::<u8>(), ResourceId::new::<ecs::entity::EntitiesRes>()];
    assert_eq!(Data::reads(), ids);
    let ids = [ResourceId::new::<u32>(), ResourceId::new::<ecs::MaskedStorage<Hp>>()];
    assert_eq!(Data::writes(), ids);

    let mut world = ecs::World::new();
    world.insert(7_u8);
    world.exec(|Data { counters: Counters(step, mut total), hp }| {
        *total += u32::from(*step) + hp.count() as u32;
    });
    assert_eq!(*world.read_resource::<u32>(), 7);
}

#[test]
fn bundles_nest_and_come_apart_again() {
    use ecs::prelude::Bundle;

    #[derive(Bundle, Debug, PartialEq)]
    struct Armed<T: Send + Sync + 'static>(Held<T>, Held<char>);

    #[derive(Bundle, Debug, PartialEq)]
    struct Nothing;

    #[derive(Bundle, Debug, PartialEq)]
    struct Knight {
        hp: Hp,
        arms: Armed<u8>,
        rest: Nothing,
    }

    let knight = || Knight { hp: Hp(9), arms: Armed(Held(1), Held('x')), rest: Nothing };
    assert_eq!(Knight::from_parts(knight().into_parts()), knight());

    let mut world = ecs::World::new();
    let entity = world.spawn(knight());
    assert_eq!(world.read_storage().get(entity), Some(&Hp(9)));
    assert_eq!(world.read_storage().get(entity), Some(&Held(1_u8)));
    assert_eq!(world.read_storage().get(entity), Some(&Held('x')));
}

#[derive(Default)]
struct Runs(u8);

/// Public, with a field whose state is private.
#[derive(ecs::prelude::Param)]
pub struct Spawner<'a> {
    commands: ecs::prelude::Commands<'a>,
    runs: ecs::prelude::Local<'a, Runs>,
}

#[test]
fn params_nest_keep_their_state_and_apply_their_commands() {
    #[derive(ecs::prelude::Param)]
    struct Nothing;

    #[derive(ecs::prelude::Param)]
    struct Tally<'w, C>(Spawner<'w>, ecs::prelude::ReadStorage<'w, C>, Nothing)
    where
        C: ecs::Component<Storage: Default> + 'w;

    fn breed(Tally(mut spawner, hp, Nothing): Tally<Hp>) {
        spawner.runs.0 += 10;
        spawner.commands.spawn(Hp(spawner.runs.0 + hp.count() as u8));
    }

    let mut world = ecs::World::new();
    let mut schedule =
        ecs::prelude::Schedule::builder().add(ecs::prelude::Stage::Update, breed).build().unwrap();
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    let mut all: Vec<_> = world.read_storage::<Hp>().join().map(|hp| hp.0).collect();
    all.sort();
    assert_eq!(all, [10, 21, 32]);
}

#[test]
fn labels_are_named_after_their_types() {
    use ecs::prelude::Label;

    #[derive(Label)]
    struct Physics;

    #[derive(Label)]
    enum Phase {
        Input,
        Render = 4,
    }

    let names = [Physics.name(), Phase::Input.name(), Phase::Render.name()];
    assert_eq!(names, ["Physics", "Phase::Input", "Phase::Render"]);
}

#[test]
fn any_constant_expression_may_stand_in_a_type() {
    const WIDE: bool = true;

    #[derive(ecs::Component)]
    struct Bytes([u8; if WIDE { 1 } else { 2 }]);

    #[derive(ecs::prelude::Bundle)]
    struct Kit(
        Held<
            [u8; match WIDE {
                true => 1,
                false => 2,
            }],
        >,
    );

    #[derive(ecs::prelude::SystemData)]
    struct Data<'a>(ecs::prelude::Read<'a, [u8; if WIDE { 1 } else { 2 }]>);

    #[derive(ecs::prelude::Param)]
    struct Scratch<'a>(ecs::prelude::Local<'a, [u8; [1, 2][WIDE as usize]]>);

    #[derive(ecs::prelude::Label)]
    enum Phase {
        Input = if WIDE { 1 } else { 2 },
    }

    let mut world = ecs::World::new();
    world.spawn((Bytes([1]), Kit(Held([2]))));
    assert_eq!(world.exec(|data: Data| data.0.len()), 1);
    let system = |scratch: Scratch, bytes: ecs::prelude::ReadStorage<Bytes>| {
        assert_eq!(bytes.join().map(|bytes| bytes.0.len() + scratch.0.len()).sum::<usize>(), 3);
    };
    let mut schedule =
        ecs::prelude::Schedule::builder().add(ecs::prelude::Stage::Update, system).build().unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(ecs::prelude::Label::name(&Phase::Input), "Phase::Input");
}
