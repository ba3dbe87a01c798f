//! A fishing game on all four layers. A trawler sails up a streamed river with its net down, and home
//! with it up. The skipper steers from a client, whose sonar weighs the nearby fish on the GPU. The inspector
//! runs the server's frames.

mod logbook;
mod river;
mod rules;
mod sonar;

use turnstile_ecs::prelude::*;
use turnstile_inspect::Inspector;
use turnstile_net::{Client, ClientId, Interest, Notice, Server, SimulatedLink};

use rules::{Catch, Fish, Helm, Landed};
use sonar::Sonar;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SKIPPER: ClientId = ClientId(1);
const SONAR_RANGE: f32 = 20.0;
const TURNING_POINT: f32 = 220.0;

fn main() -> Outcome {
    let (mut scene, boat) = river::open(SKIPPER)?;
    let mut server = Server::new(&mut scene.world, Default::default());
    let mut view = rules::new_world();
    let mut client = Client::new(&mut view, Default::default());
    let mut inspector = Inspector::new(|| river::open(SKIPPER).expect("it has opened before").0);
    let mut sonar = Sonar::new()?;
    let [mut down, mut up] = [1, 2].map(bad_link);
    server.connect(SKIPPER);

    let (mut is_homeward, mut has_mouth_left) = (false, false);
    for _tick in 0..400 {
        up.tick(|packet| server.receive(SKIPPER, packet));
        for notice in server.update(&mut scene.world) {
            let Notice::Joined(player) = notice else { return Err(format!("{notice:?}").into()) };
            let near = Interest::Near { centre: boat, enter: SONAR_RANGE, leave: SONAR_RANGE };
            server.set_interest(player, near);
        }
        inspector.run(&mut scene)?;
        server.send(&mut scene.world, |_, packet| down.send(packet));
        has_mouth_left |= river::is_mouth_stored(&scene.world);

        down.tick(|packet| client.receive(packet));
        client.update(&mut view);
        let at = rules::boat_position(&view).unwrap_or(0.0);
        is_homeward |= at >= TURNING_POINT;
        let throttle = if is_homeward { -at.clamp(-1.0, 1.0) as i8 } else { 1 };
        let helm = || Helm { throttle, is_net_down: !is_homeward };
        client.predict(&mut view, helm, |view| view.run(rules::sail))?;
        client.send(&mut view, |packet| up.send(packet));
        sonar.follow(&view)?;
    }

    assert_eq!([&view, &scene.world].map(rules::boat_position), [Some(0.0); 2], "it is home");
    assert!(has_mouth_left, "the mouth of the river has been to the store");

    let in_the_channel = Vec::from_iter(river::shoal().filter(|([_, y], _)| *y == 0.0));
    let landed: u32 = in_the_channel.iter().map(|(_, fish)| fish.grams).sum();
    assert_eq!(view.read_resource::<Landed>().0, landed);
    let (links, catches) = (view.links::<ChildOf>(), view.read_storage::<Catch>());
    assert_eq!((links.outgoing(), &catches).join().count(), in_the_channel.len());

    let in_range = river::shoal().filter(|([x, y], _)| *y != 0.0 && x.hypot(*y) <= SONAR_RANGE);
    let nearby: u32 = in_range.map(|(_, fish)| fish.grams).sum();
    assert_eq!(view.read_storage::<Fish>().join().map(|fish| fish.grams).sum::<u32>(), nearby);
    assert_eq!(sonar.weigh()?, nearby);

    let [page, answer] = logbook::who_moved(boat, 50, &mut inspector, &mut scene)?;
    assert!(page.contains("<html"), "{page}");
    assert!(answer.contains(r#""name":"sail""#) && answer.contains(r#""exact":true"#), "{answer}");
    let (mut replayed, _) = river::open(SKIPPER)?;
    inspector.recording()?.replay(&mut replayed)?;
    assert_eq!(replayed.world.read_resource::<Landed>().0, landed);

    println!("the trawler landed {landed} g, and its sonar shows {nearby} g");
    Ok(())
}

fn bad_link(seed: u64) -> SimulatedLink {
    let mut link = SimulatedLink::new(seed);
    link.conditions.loss = 0.2;
    link.conditions.delay = 2;
    link
}
