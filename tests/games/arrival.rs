//! Who is told what: every cell of the manual's table, and what the table has no room for.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{ChangeReader, prelude::*, snapshot::Selection, world::Source};

use crate::{log::Log, support::*, tools::*};

#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved, name = "arrival.ship", requires(Shield, Trail))]
struct Ship;

/// Every source knows it.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "arrival.shield")]
struct Shield;

/// No source does.
#[derive(Component, Default)]
#[turnstile(outside_simulation, left_out_of_clones)]
struct Trail;

/// A column of the table, and whether the component came.
type Told = (usize, bool);

struct Game {
    world: World,
    schedule: Schedule,
    log: Log<Told>,
}

impl Game {
    fn new() -> Self {
        let (mut world, log) = (World::new(), Log::default());
        let teller = |column: usize, has_come: bool| {
            let log = log.clone();
            move || log.push((column, has_come))
        };
        let [hooks, observers, terms, view] =
            [0, 1, 2, 3].map(|it| (teller(it, true), teller(it, false)));
        world.declare::<Ship>(|it| {
            it.on_insert(move |_, _| hooks.0()).on_remove(move |_, _| hooks.1())
        });
        world.observe(move |_: OnInsert<Ship>| observers.0());
        world.observe(move |_: OnRemove<Ship>| observers.1());
        world.observe(move |_: OnAppear<Ship>| view.0());
        world.observe(move |_: OnVanish<Ship>| view.1());
        let schedule = each_frame(move |added: Added<Ship>, removed: Removed<Ship>| {
            added.join().for_each(|()| terms.0());
            removed.iter().for_each(|_| terms.1());
        });
        let mut game = Self { world, schedule, log };
        game.world.spawn((Shield, Trail));
        game.frame();
        game
    }

    /// Returns what has been told since the last.
    fn frame(&mut self) -> Vec<Told> {
        self.schedule.run(&mut self.world).unwrap();
        self.world.update_view().unwrap();
        let mut told = self.log.take();
        told.sort_unstable();
        told
    }

    /// A ship that has lost what it requires, and of which all have been told.
    fn old_ship(&mut self) -> Entity {
        let ship = self.world.spawn(Ship);
        self.world.remove_bundle::<(Shield, Trail)>(ship).unwrap();
        self.frame();
        ship
    }

    fn sleeper(&mut self, entity: Entity) -> Entity {
        self.world.set_dormant(entity, true).unwrap();
        self.frame();
        entity
    }

    fn snapshot(&mut self) -> Snapshot {
        Snapshot::take(&mut self.world, [&mut self.schedule]).unwrap()
    }

    fn save(&mut self) -> Vec<u8> {
        Save::of(&mut self.world, [&mut self.schedule]).unwrap().to_bytes().unwrap()
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        snapshot.restore(&mut self.world, [&mut self.schedule]).unwrap();
    }

    fn load(&mut self, bytes: &[u8]) {
        Load::in_place(&mut self.world, [&mut self.schedule]).from_bytes(bytes).unwrap();
    }

    /// An old ship, what `keep` makes of the world, and then no ship.
    fn after_its_end<K>(&mut self, keep: fn(&mut Self) -> K) -> (Entity, K) {
        let (ship, kept) = (self.old_ship(), keep(self));
        self.world.delete_entity(ship).unwrap();
        self.frame();
        (ship, kept)
    }

    /// Does what a row of the table says, and returns the entity that it was done to.
    fn act(&mut self, has_come: bool, way: &str) -> Entity {
        let on_old_ship = |game: &mut Self, act: &dyn Fn(&mut World, Entity)| {
            let ship = game.old_ship();
            act(&mut game.world, ship);
            ship
        };
        match (has_come, way) {
            (true, "A spawn") => self.world.spawn(Ship),
            (true, "An insertion") => self.world.create_entity().with(Ship).build(),
            (true, "An insertion while dormant") => {
                let blank = self.world.spawn(());
                let sleeper = self.sleeper(blank);
                self.world.insert_bundle(sleeper, Ship).unwrap();
                sleeper
            }
            (true, "A clone") => {
                let ship = self.old_ship();
                self.world.clone_entity(ship).unwrap()
            }
            (true, "A merge") => {
                let (ship, bytes) = self.after_its_end(Self::save);
                Load::merge(&mut self.world).from_bytes(&bytes).unwrap().handle_of(ship).unwrap()
            }
            (true, "Replication") => {
                self.world.receive(&Source::knowing(["arrival.shield"]), |world| world.spawn(Ship))
            }
            (true, "Waking") => {
                let ship = self.old_ship();
                self.sleeper(ship);
                self.world.set_dormant(ship, false).unwrap();
                ship
            }
            (true, "Enabling") => {
                let ship =
                    on_old_ship(self, &|world, it| _ = world.write_storage::<Ship>().disable(it));
                self.frame();
                self.world.write_storage::<Ship>().enable(ship);
                ship
            }
            (true, "A restore") => {
                let (ship, snapshot) = self.after_its_end(Self::snapshot);
                self.restore(&snapshot);
                ship
            }
            (true, "A partial restore") => {
                let (ship, snapshot) = self.after_its_end(Self::snapshot);
                snapshot
                    .restore_part(&mut self.world, &Selection::default().entities([ship]))
                    .unwrap();
                ship
            }
            (true, "A load in place") => {
                let (ship, bytes) = self.after_its_end(Self::save);
                self.load(&bytes);
                ship
            }
            (true, "A returning cell") => {
                let (ship, bytes) = (self.old_ship(), self.save());
                self.world.unload(&[ship]).unwrap();
                self.frame();
                Load::merge(&mut self.world).returning(Some).from_bytes(&bytes).unwrap();
                ship
            }
            (false, "A removal") => {
                on_old_ship(self, &|world, it| _ = world.remove_bundle::<Ship>(it))
            }
            (false, "A deletion") => {
                on_old_ship(self, &|world, it| world.delete_entity(it).unwrap())
            }
            (false, "Either, while dormant") => {
                let ship = self.old_ship();
                self.sleeper(ship);
                self.world.delete_entity(ship).unwrap();
                ship
            }
            (false, "Falling dormant") => {
                on_old_ship(self, &|world, it| world.set_dormant(it, true).unwrap())
            }
            (false, "Disabling") => {
                on_old_ship(self, &|world, it| _ = world.write_storage::<Ship>().disable(it))
            }
            (false, "A restore") => {
                let (snapshot, ship) = (self.snapshot(), self.old_ship());
                self.restore(&snapshot);
                ship
            }
            (false, "A partial restore") => {
                let (snapshot, ship) = (self.snapshot(), self.old_ship());
                snapshot
                    .restore_part(&mut self.world, &Selection::default().entities([ship]))
                    .unwrap();
                ship
            }
            (false, "A load in place") => {
                let (bytes, ship) = (self.save(), self.old_ship());
                self.load(&bytes);
                ship
            }
            (false, "A cell that unloads") => {
                on_old_ship(self, &|world, it| world.unload(&[it]).unwrap())
            }
            _ => panic!("the manual has a row that nothing runs: {way}"),
        }
    }
}

#[test]
fn each_cell_of_the_manuals_table_holds() {
    let section =
        include_str!("../../docs/reactions.md").split("## Who is told what").nth(1).unwrap();
    let lines =
        section.lines().skip_while(|it| !it.starts_with('|')).take_while(|it| it.starts_with('|'));
    let (mut has_come, mut rows) = (true, 0);
    for line in lines.skip(2) {
        let cells = Vec::from_iter(line.split('|').skip(1).map(str::trim));
        if cells[0].starts_with("**") {
            has_come = cells[0].contains("comes");
            continue;
        }
        let (mut game, columns) = (Game::new(), &cells[1..5]);
        assert!(columns.iter().all(|it| ["Yes", "No", "On waking"].contains(it)), "{line}");
        let saying = |word| {
            Vec::from_iter((0..4).filter(|&it| columns[it] == word).map(|it| (it, has_come)))
        };
        let entity = game.act(has_come, cells[0]);
        assert_eq!(game.frame(), saying("Yes"), "{line}");
        if columns.contains(&"On waking") {
            game.world.set_dormant(entity, false).unwrap();
        }
        assert_eq!(game.frame(), saying("On waking"), "{line}");
        let required = [
            game.world.component::<Shield>(entity).is_some(),
            game.world.component::<Trail>(entity).is_some(),
        ];
        let expected = match cells[5] {
            "Added" => [true, true],
            "Added if unknown" => [false, true],
            "" => [false, false],
            _ => panic!("{line}"),
        };
        assert_eq!(required, expected, "{line}");
        rows += 1;
    }
    assert_eq!(rows, 21);
}

const OBSERVED_INSERTION: Told = (1, true);

#[test]
fn an_untold_insertion_is_rewound_saved_and_streamed_with_its_entity() {
    let mut game = Game::new();
    let blank = game.world.spawn(());
    let sleeper = game.sleeper(blank);
    let earlier = game.snapshot();
    game.world.insert_bundle(sleeper, Ship).unwrap();
    let (snapshot, bytes) = (game.snapshot(), game.save());
    let wake = |game: &mut Game| {
        game.world.put_back(|world| world.set_dormant(sleeper, false)).unwrap();
        game.frame().into_iter().filter(|&it| it == OBSERVED_INSERTION).count()
    };
    assert_eq!(wake(&mut game), 1);
    game.sleeper(sleeper);
    assert_eq!(wake(&mut game), 0);
    game.restore(&snapshot);
    assert_eq!(wake(&mut game), 1);
    game.restore(&snapshot);
    game.restore(&earlier);
    assert_eq!(wake(&mut game), 0);

    let mut later = Game::new();
    later.load(&bytes);
    later.world.unload(&[sleeper]).unwrap();
    Load::merge(&mut later.world).returning(Some).from_bytes(&bytes).unwrap();
    assert_eq!(wake(&mut later), 1);
    later.load(&bytes);
    assert_eq!(wake(&mut later), 1);
}

#[test]
fn added_waits_for_an_entity_that_was_put_away_before_the_system_ran() {
    let mut game = Game::new();
    let ship = game.world.spawn(Ship);
    let mut count_after = |is_dormant| {
        game.world.put_back(|world| world.set_dormant(ship, is_dormant)).unwrap();
        game.frame().into_iter().filter(|it| it.0 == 2).count()
    };
    assert_eq!([true, true, false, true, false].map(&mut count_after), [0, 0, 1, 0, 0]);
}

#[test]
fn what_is_put_back_inherits_no_news_and_mirrors_still_see_it() {
    let (mut game, mut mirror) = (Game::new(), ChangeReader::<Ship>::default());
    mirror.read(&game.world.read_storage());
    let brief = game.world.spawn(Ship);
    let heir = game.world.put_back(|world| {
        world.delete_entity(brief).unwrap();
        world.spawn(Ship)
    });
    assert_eq!(heir.id(), brief.id());
    assert!(game.frame().iter().all(|it| it.0 != 2));
    let changes = mirror.read(&game.world.read_storage());
    assert!(changes.added.contains(heir) && changes.removed.iter().eq([brief]));
}

#[test]
fn the_game_is_news_again_after_a_panic_while_putting_back() {
    let mut game = Game::new();
    assert_eq!(panic_of(|| game.world.put_back(|_| panic!("disk"))), "disk");
    game.world.spawn(Ship);
    assert_eq!(game.frame().len(), 4);
}

#[test]
fn what_an_observer_does_is_news_whenever_it_runs() {
    let mut game = Game::new();
    game.world.observe(|_: OnInsert<A>, mut commands: Commands| _ = commands.spawn(Ship));
    game.world.spawn(A(0));
    game.world.put_back(World::maintain);
    assert_eq!(game.frame().len(), 4);
}

#[test]
fn an_old_save_gets_what_a_later_version_requires() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    #[turnstile(saved, name = "arrival.charge")]
    struct Charge;

    let bytes = Game::new().save();
    let mut later = Game::new();
    later.world.declare::<Shield>(|it| it.requires::<Charge>());
    later.load(&bytes);
    Load::merge(&mut later.world).from_bytes(&bytes).unwrap();
    assert_eq!(later.world.read_storage::<Charge>().count(), 2);
}

#[test]
fn a_restore_gives_no_neighbour_back_what_it_has_lost() {
    let mut game = Game::new();
    let [stripped, neighbour] = [game.old_ship(), game.old_ship()];
    let snapshot = game.snapshot();
    game.world.delete_entity(neighbour).unwrap();
    game.restore(&snapshot);
    assert_eq!(
        [stripped, neighbour].map(|it| game.world.component::<Trail>(it).is_some()),
        [false, true]
    );
}

#[test]
fn a_copy_gets_what_its_original_is_still_owed() {
    let mut game = Game::new();
    let original = game.world.create_entity().with(Ship).build();
    let copy = game.world.clone_entity(original).unwrap();
    assert!(game.world.component::<Shield>(copy).is_some());
}

#[test]
fn a_partial_restore_loses_no_link_unasked() {
    let mut world = World::new();
    let [child, parent, above, below, fan] = blanks(&mut world);
    world.link(child, ChildOf, parent).unwrap();
    world.link(below, ChildOf, above).unwrap();
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    world.delete_without_cascade(&[parent]).unwrap();
    world.remove_bundle::<Link<ChildOf>>(below);
    world.link(above, ChildOf, below).unwrap();
    let idol = world.spawn(());
    world.link(fan, ChildOf, idol).unwrap();

    let (selection, before) =
        (Selection::default().entities([child, below, idol]), world.checksum());
    let error = snapshot.restore_part(&mut world, &selection).unwrap_err();
    assert_mentions(&error.to_string(), &["3 of the links", "`ChildOf`", "skip_lost_links"]);
    assert_eq!(world.checksum(), before);
    let report = snapshot.restore_part(&mut world, &selection.skip_lost_links()).unwrap();
    let lost = report.lost_links.iter().map(|it| [it.source, it.target]);
    assert!(lost.eq([[child, parent], [below, above], [fan, idol]]));
    assert!(world.links::<ChildOf>().outgoing().join().flatten().eq([below]));
}
