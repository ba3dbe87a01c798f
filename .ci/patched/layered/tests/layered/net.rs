use serde::{Deserialize, Serialize};
use specs::{Component, prelude::*, shrev::EventChannel};
use turnstile_ecs::world::WorldOps;
use turnstile_net::{
    Client, ClientId, Inputs, Outbox, Owner, Received, Server, SimulatedLink, To, input, reliable,
    replicated,
};

use crate::frame;

const GOAL: i32 = 60;

#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(FlaggedStorage)]
struct Distance(i32);

#[derive(Serialize, Deserialize)]
struct Stride(i32);

/// It puts every runner back at this distance.
#[derive(Serialize, Deserialize)]
struct Recall(i32);

struct Run;

impl<'a> System<'a> for Run {
    type SystemData =
        (Read<'a, Inputs<Stride>>, ReadStorage<'a, Owner>, WriteStorage<'a, Distance>);

    fn run(&mut self, (inputs, owners, mut distances): Self::SystemData) {
        for (owner, distance) in (&owners, &mut distances).join() {
            distance.0 = GOAL.min(distance.0 + inputs.get(owner.0).map_or(0, |stride| stride.0));
        }
    }
}

struct Referee(ReaderId<Received<Recall>>);

impl<'a> System<'a> for Referee {
    type SystemData = (Read<'a, EventChannel<Received<Recall>>>, WriteStorage<'a, Distance>);

    fn run(&mut self, (recalls, mut distances): Self::SystemData) {
        for recall in recalls.read(&mut self.0) {
            (&mut distances).join().for_each(|distance| distance.0 = recall.event.0);
        }
    }
}

fn new_game() -> (Dispatcher<'static, 'static>, World) {
    let (mut world, mut recalls) = (World::new(), EventChannel::new());
    let referee = Referee(recalls.register_reader());
    world.insert(recalls);
    let mut dispatcher = DispatcherBuilder::new().with(Run, "", &[]).with(referee, "", &[]).build();
    dispatcher.setup(&mut world);
    world.declare::<Distance>(|it| replicated(it.saved("Distance")));
    world.declare_event::<Stride>(|it| input(it.stable_name("Stride")));
    world.declare_event::<Recall>(|it| reliable(it.stable_name("Recall")));
    (dispatcher, world)
}

fn distance(world: &World) -> Option<i32> {
    world.read_storage::<Distance>().join().next().map(|it| it.0)
}

#[test]
fn a_dispatcher_serves_and_predicts_over_a_lossy_link() {
    let ((mut rules, mut world), (mut predicted, mut mirror)) = (new_game(), new_game());
    let (mut server, me) = (Server::new(&mut world, Default::default()), ClientId(1));
    let mut client = Client::new(&mut mirror, Default::default());
    let [mut up, mut down] = [1, 2].map(SimulatedLink::new);
    for link in [&mut up, &mut down] {
        (link.conditions.loss, link.conditions.delay) = (0.2, 2);
    }
    server.connect(me);
    world.create_entity().with(Distance(0)).with(Owner(me)).build();

    let (mut was_ahead, mut was_recalled) = (false, false);
    for tick in 0..200 {
        up.tick(|packet| server.receive(me, packet));
        server.update(&mut world);
        frame(&mut rules, &mut world);
        server.send(&mut world, |_, packet| down.send(packet));

        down.tick(|packet| client.receive(packet));
        client.update(&mut mirror);
        client.predict(&mut mirror, || Stride(1), |world| frame(&mut predicted, world)).unwrap();
        if tick == 50 {
            mirror.write_resource::<Outbox>().send(To::Server, Recall(-20));
        }
        client.send(&mut mirror, |packet| up.send(packet));
        was_ahead |= distance(&mirror) > distance(&world);
        was_recalled |= distance(&mirror).is_some_and(|it| it < 0);
    }
    assert!(was_ahead && was_recalled && client.corrections() > 0);
    assert_eq!([distance(&world), distance(&mirror)], [Some(GOAL); 2]);
}
