//! What a predicted game makes of the server's events outlasts its corrections.

use turnstile_ecs::{
    prelude::*,
    shrev::{EventChannel, ReaderId},
};
use turnstile_net::*;

use crate::support::*;

#[derive(Resource, Clone, Default)]
#[turnstile(rewound)]
struct Diary(Vec<u32>);

#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
struct Printed(Vec<u32>);

/// Not replicated. It changes in every tick, and events add to it.
#[derive(Component, Clone, Default)]
#[turnstile(rewound)]
struct Medals {
    ticks: u32,
    numbers: Vec<u32>,
}

#[derive(Relation, Clone)]
#[turnstile(rewound)]
struct Fears;

const CHATS: u32 = 40;

fn numbers<'a>(chats: impl IntoIterator<Item = &'a Received<Chat>>) -> impl Iterator<Item = u32> {
    chats.into_iter().map(|it| it.event.0.parse().unwrap())
}

fn note(chats: EventReader<Received<Chat>>, mut diary: Write<Diary>, mut printed: Write<Printed>) {
    diary.0.extend(numbers(&chats));
    printed.0.extend(numbers(&chats));
}

fn walk(inputs: Read<Inputs<Steer>>, owners: ReadStorage<Owner>, mut places: WriteStorage<Place>) {
    for (owner, mut place) in (&owners, &mut places).join() {
        place.0 += inputs.get(owner.0).map_or(0.0, |it| it.push.into());
    }
}

/// The server chats in every third tick and pushes the hero in every second, while `play` predicts.
fn chat_and_correct(prepare: impl FnOnce(&mut Net), mut play: impl FnMut(&mut Player)) -> Net {
    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.0, 0.0, 4, 0));
    prepare(&mut net);
    let hero = net.world.spawn((name(1), Owner(FIRST), Place(0.0)));
    let orc = net.world.spawn(name(2));
    for tick in 0..40 + 3 * CHATS + 40 {
        let serve = |world: &mut World| {
            world.run(walk);
            world.insert(Score(tick, None));
            if (40..40 + 3 * CHATS).contains(&tick) {
                world.component_mut::<Place>(hero).unwrap().0 += (tick % 2) as f32;
                if tick % 3 == 1 {
                    outbox(world).send(To::All, Chat(((tick - 40) / 3).to_string(), Some(orc)));
                }
            }
        };
        net.tick_with(serve, &mut play);
        let player = &net.players[0];
        if tick > 20 {
            assert_eq!(player.world.fetch::<Score>().0, tick - 4);
        }
    }
    assert!(net.players[0].client.corrections() > CHATS.into());
    net
}

fn steer(_: &World) -> Steer {
    Steer { push: 1, fires: false }
}

#[track_caller]
fn assert_noted_once(net: &Net) {
    let (world, all) = (&net.players[0].world, Vec::from_iter(0..CHATS));
    assert_eq!((&world.fetch::<Diary>().0, &world.fetch::<Printed>().0), (&all, &all));
}

#[test]
fn a_resource_keeps_them_and_what_is_outside_the_simulation_gets_them_once() {
    let is_due = |inputs: Read<Inputs<Steer>>| inputs.tick().is_multiple_of(7);
    for (is_closure, is_lagging) in [(false, false), (true, false), (false, true), (true, true)] {
        let builder = Schedule::builder().add(Stage::Update, walk);
        let mut schedule = match is_lagging {
            true => builder.add(Stage::Update, note.run_if(is_due)),
            false => builder.add(Stage::Update, note),
        }
        .build()
        .unwrap();
        assert_noted_once(&chat_and_correct(
            |_| (),
            |Player { client, world, .. }| match is_closure {
                true => {
                    client.predict_with(world, steer, |it: &mut World| schedule.run(it)).unwrap()
                }
                false => client.predict_with(world, steer, &mut schedule).unwrap(),
            },
        ));
    }
}

#[test]
fn so_it_is_if_another_schedule_reads_them_between_the_ticks() {
    let mut menus = Schedule::builder().add(Stage::Update, note).build().unwrap();
    assert_noted_once(&chat_and_correct(
        |_| (),
        |Player { client, world, .. }| {
            menus.run(world).unwrap();
            client.predict_with(world, steer, |it: &mut World| it.run(walk)).unwrap();
        },
    ));
}

#[test]
fn so_it_is_with_a_channel() {
    let mut channel = EventChannel::<Received<Chat>>::new();
    let mut reader: ReaderId<_> = channel.register_reader();
    let mut step = |world: &mut World| {
        world.run(walk);
        let heard = Vec::from_iter(numbers(world.fetch::<EventChannel<_>>().read(&mut reader)));
        world.run(|mut diary: Write<Diary>, mut printed: Write<Printed>| {
            diary.0.extend(&heard);
            printed.0.extend(&heard);
        });
    };
    assert_noted_once(&chat_and_correct(
        |net| net.players[0].world.insert(channel),
        |it| it.client.predict_with(&mut it.world, steer, &mut step).unwrap(),
    ));
}

#[test]
fn locals_components_and_links_keep_them_and_the_hero_is_still_corrected() {
    fn award(
        chats: EventReader<Received<Chat>>,
        (entities, owners): (Entities, ReadStorage<Owner>),
        mut medals: WriteStorage<Medals>,
        mut count: Local<u32>,
        mut commands: Commands,
    ) {
        for (hero, _) in (&entities, &owners).join() {
            let medals = medals.entry(hero).unwrap().or_insert_with(Medals::default);
            medals.ticks += 1;
            for (chat, number) in chats.iter().zip(numbers(&chats)) {
                assert_eq!(*count, number);
                *count += 1;
                medals.numbers.push(number);
                if number == 5 {
                    commands.link(hero, Fears, chat.event.1.unwrap());
                }
            }
        }
    }

    let mut schedule = Schedule::builder().add(Stage::Update, (walk, award)).build().unwrap();
    let net = chat_and_correct(
        |_| (),
        |it| it.client.predict_with(&mut it.world, steer, &mut schedule).unwrap(),
    );
    let player = &net.players[0];
    assert_eq!(player.get::<Medals>(1).unwrap().numbers, Vec::from_iter(0..CHATS));
    assert_eq!(player.world.links::<Fears>().target(player.find(1).unwrap()), player.find(2));
    let lead = player.world.fetch::<Inputs<Steer>>().tick() + 1 - net.server.tick();
    let place = net.world.read_storage::<Place>().join().next().unwrap().0;
    assert_eq!(player.get(1), Some(Place(place + lead as f32)));
}

#[test]
fn the_answer_to_an_event_is_sent_once_though_a_replay_comes_first() {
    fn echo(
        chats: EventReader<Received<Chat>>,
        inputs: Read<Inputs<Steer>>,
        mut back: Sender<Chat>,
    ) {
        for chat in &chats {
            assert!(!inputs.is_replay());
            back.send(To::Server, chat.event.clone());
        }
    }

    let mut schedule = Schedule::builder().add(Stage::Update, (walk, echo)).build().unwrap();
    let mut answers = None;
    let net = chat_and_correct(
        |net| answers = Some(listen::<Received<Chat>>(&mut net.world)),
        |it| it.client.predict_with(&mut it.world, steer, &mut schedule).unwrap(),
    );
    assert!(numbers(&answers.unwrap()(&net.world)).eq(0..CHATS));
}
