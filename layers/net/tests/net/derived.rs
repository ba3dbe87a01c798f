//! Types that their definitions declare, between worlds that have been told nothing.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{FIRST, Health, Net, conditions, listen, outbox};

#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
struct Tide(u8);

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(name = "Horn", with(reliable))]
struct Horn(u8);

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(name = "Wave", with(reliable))]
struct Wave(u8);

fn bare_net() -> Net {
    let mut world = World::new();
    let server = Server::new(&mut world, ServerConfig::default());
    Net { world, server, players: Vec::new(), notices: Vec::new(), seed: 3 }
}

#[test]
fn each_side_finds_the_others_types_by_name_over_a_slow_link() {
    let mut net = bare_net();
    net.world.spawn(Health(3));
    net.join(World::new());
    net.players[0].set_link(conditions(0.1, 0.0, 10, 2));
    net.settle();
    assert!(net.players[0].world.read_storage::<Health>().join().eq([&Health(3)]));
    assert_eq!(net.server.traffic(FIRST).unwrap().bytes_by_type.len(), 1);

    net.world.insert(Tide(4));
    outbox(&mut net.world).send(To::All, Horn(5));
    outbox(&mut net.players[0].world).send(To::Server, Wave(6));
    net.run(1);
    let mut horns = listen::<Received<Horn>>(&mut net.players[0].world);
    let mut waves = listen::<Received<Wave>>(&mut net.world);
    net.run(150);
    assert_eq!(net.reason(FIRST), None);
    assert_eq!(net.players[0].world.fetch::<Tide>().0, 4);
    assert!(horns(&net.players[0].world).iter().map(|it| it.event.0).eq([5]));
    assert!(waves(&net.world).iter().map(|it| it.event.0).eq([6]));
}

#[test]
fn a_reader_of_an_undeclared_event_is_reported_at_setup() {
    struct Shout;

    fn hear(_: EventReader<Received<Shout>>, _: EventReader<Received<Horn>>) {}

    let mut schedule = Schedule::builder().add(Stage::Update, hear).build().unwrap();
    let lines = schedule.check_declarations(&mut bare_net().world).unwrap_err().lines;
    let remedy = r#"add `#[derive(Event)] #[turnstile(name = "Shout", with(reliable))]`"#;
    assert!(lines.len() == 1 && lines[0].ends_with(remedy), "{lines:?}");
}

#[test]
fn an_undeclared_event_that_is_only_sent_is_reported_at_setup_and_never_panics() {
    #[derive(Serialize, Deserialize)]
    struct Whisper;

    fn speak(mut whispers: Sender<Whisper>, _: Sender<Horn>) {
        whispers.send(To::All, Whisper);
    }

    let (mut net, mut schedule) =
        (bare_net(), Schedule::builder().add(Stage::Update, speak).build().unwrap());
    let lines = schedule.check_declarations(&mut net.world).unwrap_err().lines;
    assert!(
        lines.len() == 1 && lines[0].contains(r#"name = "Whisper", with(reliable)"#),
        "{lines:?}"
    );

    schedule.run(&mut net.world).unwrap();
    net.run(2);
    assert!(matches!(&net.notices[..], [Notice::NotSent(it)] if it.type_name.ends_with("Whisper")));
}
