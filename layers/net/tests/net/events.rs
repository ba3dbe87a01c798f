//! Events and calls.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

#[test]
fn they_arrive_as_ordinary_events_with_their_sender() {
    fn echo(chats: EventReader<Received<Chat>>, mut outbox: Write<Outbox>) {
        for Received { sender, event, .. } in &chats {
            let Peer::Client(id) = *sender else { panic!() };
            outbox.send(To::AllBut(id), event.clone());
        }
    }

    let mut net = Net::new(3);
    let mut schedule = Schedule::builder().add(Stage::Update, echo).build().unwrap();
    let mut ears =
        Vec::from_iter(net.players.iter_mut().map(|it| listen::<Received<Chat>>(&mut it.world)));
    net.world.spawn(name(1));
    net.players[1].world.spawn_batch([Health(0); 70]);
    net.run(2);
    let orc = net.players[0].find(1);
    outbox(&mut net.players[0].world).send(To::Server, Chat("look".into(), orc));
    (0..3).for_each(|_| net.tick_with(|world| schedule.run(world).unwrap(), |_| ()));
    for (player, hear) in net.players.iter().zip(&mut ears) {
        let heard = Vec::from_iter(hear(&player.world).into_iter().map(|it| (it.sender, it.event)));
        let expected = (Peer::Server, Chat("look".into(), player.find(1)));
        assert_eq!(heard, Vec::from_iter((player.id != FIRST).then_some(expected)));
    }
}

#[test]
fn over_a_bad_link_they_keep_their_promises() {
    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.5, 0.3, 2, 6));
    let mut chats = listen::<Received<Chat>>(&mut net.players[0].world);
    let mut sparks = listen::<Received<Spark>>(&mut net.players[0].world);
    let mut replies = listen::<Received<Chat>>(&mut net.world);
    let (mut chatted, mut sparked, mut replied) = (Vec::new(), Vec::new(), Vec::new());
    for tick in 0..500 {
        if tick < 100 {
            let born = Some(net.world.spawn(name(tick)));
            outbox(&mut net.world).send(To::Client(FIRST), Chat(tick.to_string(), born));
            outbox(&mut net.world).send(To::Clients(vec![FIRST]), Spark(tick, born));
            outbox(&mut net.players[0].world)
                .send(To::Server, Chat("y".repeat(20 * tick as usize), None));
        }
        net.run(1);
        let world = &net.players[0].world;
        let checked = |number: u32, entity: Option<Entity>| {
            assert_eq!(
                get(world, entity.unwrap()),
                Some(name(number)),
                "it came before its entity"
            );
            number
        };
        chatted
            .extend(chats(world).iter().map(|it| checked(it.event.0.parse().unwrap(), it.event.1)));
        sparked.extend(sparks(world).iter().map(|it| checked(it.event.0, it.event.1)));
        replied.extend(replies(&net.world).iter().map(|it| it.event.0.len() as u32 / 20));
    }
    assert!(chatted.into_iter().eq(0..100) && replied.into_iter().eq(0..100));
    sparked.sort_unstable();
    assert!((20..90).contains(&sparked.len()) && sparked.is_sorted_by(|a, b| a < b), "{sparked:?}");
}

#[test]
fn an_event_can_name_an_entity_that_has_just_been_deleted() {
    for ticks_later in [0, 1, 5] {
        let mut net = Net::new(2);
        net.server.set_interest(SECOND, Interest::Rooms(vec![]));
        let mut ears = Vec::from_iter(
            net.players.iter_mut().map(|it| listen::<Received<Chat>>(&mut it.world)),
        );
        let orc = net.world.spawn(name(1));
        net.settle();
        let replica = net.players[0].find(1);
        net.world.delete_entity(orc).unwrap();
        net.run(ticks_later);
        outbox(&mut net.world).send(To::All, Chat("died".into(), Some(orc)));
        net.run(2);
        assert_eq!(ears[0](&net.players[0].world)[0].event.1, replica);
        assert_eq!(ears[1](&net.players[1].world)[0].event.1, Some(NOBODY));
    }
}

#[test]
fn a_reliable_event_arrives_whatever_it_names_and_an_unreliable_one_does_not() {
    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.0, 0.0, 3, 0));
    net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
    let mut chats = listen::<Received<Chat>>(&mut net.players[0].world);
    let mut sparks = listen::<Received<Spark>>(&mut net.players[0].world);
    let (bare, hidden) = (net.world.spawn(()), net.world.spawn((name(1), Room(2))));
    let [fleeting, stillborn] = [2, 3].map(|it| net.world.spawn((name(it), Room(1))));
    net.world.delete_entity(stillborn).unwrap();
    for entity in [bare, hidden, fleeting, stillborn] {
        outbox(&mut net.world).send(To::All, Chat(String::new(), Some(entity)));
        outbox(&mut net.world).send(To::All, Spark(0, Some(entity)));
    }
    net.run(1);
    net.world.delete_entity(fleeting).unwrap();
    net.run(20);
    assert!(chats(&net.players[0].world).iter().map(|it| it.event.1).eq([Some(NOBODY); 4]));
    assert_eq!(sparks(&net.players[0].world), []);
}

#[test]
fn a_client_that_sends_what_only_the_server_may_is_dropped() {
    let mut net = Net::new(1);
    let mut heard = listen::<Received<Chat>>(&mut net.world);
    outbox(&mut net.players[0].world).send(To::Server, Chat("you have won".into(), None));
    net.run(1);
    net.world.declare_event::<Chat>(from_server);
    net.run(1);
    assert!(net.reason(FIRST).unwrap().to_string().contains("may send a `Chat`"));
    assert_eq!(heard(&net.world), []);
}

#[test]
fn a_client_cannot_name_what_it_does_not_see() {
    let mut net = Net::new(1);
    let mut heard = listen::<Received<Chat>>(&mut net.world);
    net.world.spawn(name(1));
    net.run(2);
    let (stale, own) = (net.players[0].find(1), Some(net.players[0].world.spawn(())));
    net.server.set_interest(FIRST, Interest::Rooms(vec![]));
    net.players[0].down.conditions.loss = 1.0;
    for entity in [stale, own] {
        outbox(&mut net.players[0].world).send(To::Server, Chat(String::new(), entity));
    }
    net.run(2);
    assert!(heard(&net.world).iter().map(|it| it.event.1).eq([Some(NOBODY); 2]));
}

#[test]
fn each_call_ends_once() {
    let mut net = Net::new(1);
    let mut asked = listen::<Asked<Double>>(&mut net.world);
    let mut answers = listen::<Answered<Double>>(&mut net.players[0].world);
    let [quick, slow] =
        [1, 2].map(|it| outbox(&mut net.players[0].world).call(Peer::Server, Double(it), 10));
    net.run(2);
    let calls = asked(&net.world);
    assert_eq!(calls[0].sender, Peer::Client(FIRST));
    (0..2).for_each(|_| outbox(&mut net.world).reply(&calls[0], calls[0].request.0 * 2));
    net.run(12);
    outbox(&mut net.world).reply(&calls[1], 4);
    net.run(3);
    let answers = answers(&net.players[0].world).into_iter().map(|it| (it.id, it.reply));
    assert!(answers.eq([(quick, Ok(2)), (slow, Err(CallError::TimedOut))]));
}

#[test]
fn a_server_can_call_a_client() {
    let mut net = Net::new(2);
    let mut asked = listen::<Asked<Double>>(&mut net.players[0].world);
    let mut answers = listen::<Answered<Double>>(&mut net.world);
    for id in [FIRST, SECOND] {
        outbox(&mut net.world).call(Peer::Client(id), Double(21), 100);
    }
    net.run(1);
    let call = asked(&net.players[0].world).remove(0);
    outbox(&mut net.players[0].world).reply(&call, 42);
    net.run(2);
    net.server.disconnect(SECOND, "bye");
    net.run(1);
    assert!(
        answers(&net.world).iter().map(|it| it.reply).eq([Ok(42), Err(CallError::Disconnected)])
    );
    assert_eq!(net.players[1].client.status(), &Status::Ended(Reason::Closed("bye".into())));
}

#[test]
fn an_entity_that_is_too_large_holds_up_no_event() {
    let mut net = Net::new(1);
    let mut heard = listen::<Received<Chat>>(&mut net.players[0].world);
    let ship = net.world.spawn((name(1), Cargo(vec![0; 300_000])));
    for cargo in [300_000, 300_000, 1] {
        set(&net.world, ship, Cargo(vec![0; cargo]));
        for named in [Some(ship), None] {
            outbox(&mut net.world).send(To::All, Chat(String::new(), named));
        }
        net.run(6);
        assert_eq!(heard(&net.players[0].world).len(), 2);
    }
}

#[test]
fn a_returning_client_gets_no_reply_to_its_earlier_call() {
    let mut net = Net::new(1);
    let mut asked = listen::<Asked<Double>>(&mut net.world);
    outbox(&mut net.players[0].world).call(Peer::Server, Double(1), 100);
    net.run(2);
    net.players.clear();
    net.join(new_world());
    let mut answers = listen::<Answered<Double>>(&mut net.players[0].world);
    outbox(&mut net.players[0].world).call(Peer::Server, Double(2), 100);
    net.run(6);
    let calls = asked(&net.world);
    assert_eq!(calls.len(), 2);
    calls.iter().for_each(|call| outbox(&mut net.world).reply(call, call.request.0 * 2));
    net.run(2);
    assert!(answers(&net.players[0].world).iter().map(|it| it.reply).eq([Ok(4)]));
}

#[test]
fn a_world_that_runs_no_schedule_drops_the_events_that_nobody_reads() {
    static ALIVE: AtomicUsize = AtomicUsize::new(0);

    #[derive(Serialize, Deserialize)]
    #[serde(from = "u8")]
    struct Counted(u8);

    impl From<u8> for Counted {
        fn from(value: u8) -> Self {
            ALIVE.fetch_add(1, Relaxed);
            Self(value)
        }
    }

    impl Drop for Counted {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }

    let mut net = Net::new(1);
    for world in [&mut net.world, &mut net.players[0].world] {
        world.declare_event::<Counted>(|it| reliable(it.stable_name("Counted")));
    }
    net.run(4);
    outbox(&mut net.world).send(To::All, Counted::from(0));
    outbox(&mut net.players[0].world).send(To::All, Counted::from(0));
    net.run(4);
    assert_eq!(ALIVE.load(Relaxed), 2);
    net.run(1024);
    assert_eq!(ALIVE.load(Relaxed), 0);
}

#[test]
fn one_systems_senders_keep_the_order_of_their_events() {
    fn ask(mut chats: Sender<Chat>, mut calls: Sender<Double>) {
        calls.call(Peer::Client(FIRST), Double(0x55), 10);
        chats.send(To::All, Chat("after".into(), None));
    }

    let mut net = Net::new(1);
    net.tick_with(|world| world.run(ask), |_| ());
    let packet = &net.players[0].packets[0];
    let [call, chat] =
        [&[0x55][..], b"after"].map(|it| packet.windows(it.len()).position(|bytes| bytes == it));
    assert!(call.is_some() && call < chat);
}

/// It refuses whatever could not be two living entities, and with `is_sorted` also any other order.
#[derive(Clone, Debug, PartialEq)]
struct Duel {
    fighters: [Entity; 2],
    is_sorted: bool,
}

impl Portable for Duel {
    const MAY_HOLD_HANDLES: bool = true;

    fn serialize_portable<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.fighters.map(Entity::to_bits), self.is_sorted).serialize(serializer)
    }

    fn deserialize_portable<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (bits, is_sorted) = <([u64; 2], bool)>::deserialize(from)?;
        let fighters @ [one, other] = bits.map(|it| Entity::from_bits(it).unwrap_or(NOBODY));
        let is_real = |it: &Entity| *it != NOBODY && it.generation().is_alive();
        match fighters.iter().all(is_real) && one != other && (!is_sorted || one.id() < other.id())
        {
            true => Ok(Self { fighters, is_sorted }),
            false => Err(serde::de::Error::custom("that is no duel")),
        }
    }

    fn map_portable(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.fighters = self.fighters.map(map);
    }
}

#[test]
fn a_reliable_event_arrives_though_its_type_refuses_nobody() {
    let mut net = Net::new(1);
    for world in [&mut net.world, &mut net.players[0].world] {
        world.declare_event::<Duel>(|it| reliable(it.stable_name("Duel")));
    }
    net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
    let [seen, hidden, other] = [1, 2, 3].map(|it| net.world.spawn((name(it), Room(it))));
    let [bare, barer] = [(); 2].map(|()| net.world.spawn(()));
    net.run(8);
    let mut told = listen::<Received<Duel>>(&mut net.players[0].world);
    let mut asked = listen::<Received<Duel>>(&mut net.world);
    for fighters in [[seen, hidden], [hidden, other], [bare, barer], [bare, hidden]] {
        outbox(&mut net.world).send(To::All, Duel { fighters, is_sorted: false });
    }
    let fighters = [(); 2].map(|()| net.players[0].world.spawn(()));
    outbox(&mut net.players[0].world).send(To::Server, Duel { fighters, is_sorted: false });
    net.run(3);
    let fighters =
        |all: Vec<Received<Duel>>| Vec::from_iter(all.iter().map(|it| it.event.fighters));
    let (replica, nobody) = (net.players[0].find(1).unwrap(), [NOBODY; 2]);
    assert_eq!(fighters(told(&net.players[0].world)), [[replica, NOBODY], nobody, nobody, nobody]);
    assert_eq!((fighters(asked(&net.world)), &net.notices[..]), (vec![nobody], &[][..]));

    // Only the hidden entity's real index would do, and the game is told of that.
    outbox(&mut net.world).send(To::All, Duel { fighters: [seen, hidden], is_sorted: true });
    net.run(3);
    let [Notice::NotSent(error)] = &net.notices[..] else { panic!("{:?}", net.notices) };
    assert!(error.type_name == "Duel" && error.cause.contains("client 0 cannot see"), "{error}");
}
