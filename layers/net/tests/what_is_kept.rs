//! Every cell of the manual's table of what snapshots, saves, copies, cells and replication keep.
//!
//! It is here because only this crate's tests reach the core, the scene and the network at once.

#![cfg(feature = "scene")]

use std::error::Error;

use turnstile_ecs::prelude::*;
use turnstile_net::{Client, ClientId, Server, SimulatedNetwork, replicated};
use turnstile_scene::{
    Bounds, Driver, Grid, MemoryStore, Observer, PersistentId, Scene, Streamed, Streaming,
};

macro_rules! types {
    ($($role:ident $name:ident($($words:tt)*);)*) => {$(
        #[derive($role, Clone, Default, Portable)]
        #[turnstile($($words)*)]
        struct $name(u8);
    )*};
}

types! {
    Component Hero(saved, with(replicated));
    Component Saved(saved);
    Component Replicated(saved, with(replicated));
    Component Uncloned(saved, left_out_of_clones);
    Component SavedOutside(saved, outside_simulation);
    Component Outside(outside_simulation);
    Component Unsaved(rewound, unsaved);
    Component Rewound(rewound);
    Component Undeclared();
    Resource SavedResource(saved);
    Resource ReplicatedResource(saved, with(replicated));
}

/// How to give the hero what a row names, and whether a hero has that.
struct Row {
    give: fn(&mut World, Entity),
    has: fn(&World, Entity) -> bool,
}

fn component<T: Component + Default>() -> Row {
    Row {
        give: |world, hero| world.insert_bundle(hero, T::default()).unwrap(),
        has: |world, hero| world.component::<T>(hero).is_some(),
    }
}

fn resource<R: Resource + Default>() -> Row {
    Row { give: |world, _| world.insert(R::default()), has: |world, _| world.has_value::<R>() }
}

fn has_child(world: &World, hero: Entity) -> bool {
    world.links::<ChildOf>().sources(hero).next().is_some()
}

fn row(is_resource: bool, title: &str) -> Row {
    match title.trim_matches('`') {
        "saved" if is_resource => resource::<SavedResource>(),
        "saved, with(replicated)" if is_resource => resource::<ReplicatedResource>(),
        "saved" => component::<Saved>(),
        "saved, with(replicated)" => component::<Replicated>(),
        "saved, left_out_of_clones" => component::<Uncloned>(),
        "saved, outside_simulation" => component::<SavedOutside>(),
        "outside_simulation" => component::<Outside>(),
        "rewound, unsaved" => component::<Unsaved>(),
        "rewound" => component::<Rewound>(),
        "Not declared" => component::<Undeclared>(),
        "A disabled component" => Row {
            give: |world, hero| {
                world.insert_bundle(hero, Replicated(0)).unwrap();
                world.write_storage::<Replicated>().disable(hero);
            },
            has: |world, hero| world.read_storage::<Replicated>().get_disabled(hero).is_some(),
        },
        "A dormant entity" => Row {
            give: |world, hero| world.set_dormant(hero, true).unwrap(),
            has: |world, hero| {
                let heroes = world.read_storage::<Hero>();
                heroes.get_dormant(hero).or(heroes.get(hero)).is_some()
            },
        },
        "A child" => {
            Row { give: |world, hero| _ = world.spawn(Link(ChildOf, hero)), has: has_child }
        }
        "An entity of the view" => Row {
            give: |world, hero| _ = world.spawn((ViewOnly, Replicated(0), Link(ChildOf, hero))),
            has: has_child,
        },
        _ => panic!("the manual has a row that nothing runs: {title}"),
    }
}

type IsKept = Result<bool, Box<dyn Error>>;

impl Row {
    fn hero(&self, world: &mut World) -> Entity {
        let hero = world.spawn(Hero(0));
        (self.give)(world, hero);
        assert!((self.has)(world, hero));
        hero
    }

    fn snapshot(&self) -> IsKept {
        let mut world = World::new();
        let hero = self.hero(&mut world);
        let snapshot = Snapshot::take(&mut world, [])?;
        world.delete_entity(hero).unwrap();
        world.remove::<SavedResource>();
        world.remove::<ReplicatedResource>();
        snapshot.restore(&mut world, [])?;
        Ok((self.has)(&world, hero))
    }

    fn save(&self) -> IsKept {
        let (mut world, mut later) = (World::new(), World::new());
        let hero = self.hero(&mut world);
        let bytes = Save::of(&mut world, [])?.to_bytes()?;
        Load::in_place(&mut later, []).from_bytes(&bytes).unwrap();
        Ok((self.has)(&later, hero))
    }

    fn copy(&self) -> IsKept {
        let mut world = World::new();
        let hero = self.hero(&mut world);
        let copy = world.instantiate(hero, ())?;
        Ok((self.has)(&world, copy))
    }

    fn cell(&self) -> IsKept {
        let mut scene = Scene::new(World::new(), Driver::builder().build().unwrap());
        let streaming =
            Streaming::new(&mut scene.world, Grid::new([64.0; 3]), MemoryStore::default());
        scene.subsystems.register(streaming.unwrap().waiting()).unwrap();
        let at = |x: f32| Bounds::around([x, 9.0, 9.0], [1.0; 3]);
        let player = scene.world.spawn((at(9.0), Observer::new(4.0, 8.0, 1.0)));
        let hero = scene.world.spawn((Hero(0), at(9.0), Streamed, PersistentId(7)));
        scene.step().unwrap();
        (self.give)(&mut scene.world, hero);

        for (x, is_in_memory) in [(900.0, false), (9.0, true)] {
            scene.world.insert_bundle(player, at(x)).unwrap();
            (0..3).try_for_each(|_| scene.step())?;
            let heroes = scene.world.read_storage::<Hero>();
            assert_eq!(heroes.get_dormant(hero).or(heroes.get(hero)).is_some(), is_in_memory);
        }
        Ok((self.has)(&scene.world, hero))
    }

    fn replication(&self, with_children: bool) -> IsKept {
        let [mut world, mut replica] = [(); 2].map(|()| {
            let mut world = World::new();
            world.register::<Hero>();
            if with_children {
                world.declare_relation::<ChildOf>(replicated);
            }
            world
        });
        self.hero(&mut world);
        let mut network = SimulatedNetwork::new(7);
        let mut socket = network.connect(ClientId(1));
        let mut server = Server::new(&mut world, Default::default());
        let mut client = Client::new(&mut replica, Default::default());
        let [mut rules, mut effects] = [(); 2].map(|()| Schedule::builder().build().unwrap());
        for _ in 0..30 {
            server.serve(&mut world, &mut network, &mut rules)?;
            client.watch(&mut replica, &mut socket, &mut effects)?;
        }
        let hero =
            (&replica.entities(), &replica.read_storage::<Hero>()).join().next().map(|it| it.0);
        Ok(hero.is_some_and(|hero| (self.has)(&replica, hero)))
    }
}

fn word(is_kept: IsKept) -> &'static str {
    is_kept.map_or("Error", |it| if it { "Yes" } else { "No" })
}

#[test]
fn each_cell_of_the_manuals_table_holds() {
    let section = include_str!("../../../docs/saves.md").split("## What is kept").nth(1).unwrap();
    let lines = section.lines().filter(|line| line.starts_with('|')).skip(2);
    let (mut is_resource, mut rows) = (false, 0);
    for line in lines {
        let cells = Vec::from_iter(line.split('|').skip(1).map(str::trim));
        if cells[0].starts_with("**") {
            is_resource = cells[0].contains("resource");
            continue;
        }
        let row = row(is_resource, cells[0]);
        let [copy, cell] = if is_resource { [""; 2] } else { [row.copy(), row.cell()].map(word) };
        let replication = match [false, true].map(|it| word(row.replication(it))) {
            ["No", "Yes"] => "If declared",
            [without, with] => {
                assert_eq!(without, with, "{line}");
                with
            }
        };
        let found = [word(row.snapshot()), word(row.save()), copy, cell, replication];
        assert_eq!(cells[1..6], found, "{line}");
        rows += 1;
    }
    assert_eq!(rows, 14);
}
