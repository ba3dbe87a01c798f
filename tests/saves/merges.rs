//! Chosen entities, spawned into a world that has others.

use turnstile_ecs::prelude::*;

use crate::{
    formats::{FORMATS, assert_says},
    game::{Game, Gold, Height, Hp, Lift, Likes, Poison, Portal, Sprite},
};

struct Camp {
    world: World,
    outsider: Entity,
    root: Entity,
    children: Vec<Entity>,
}

fn camp() -> Camp {
    let mut world = Game::fresh().world;
    let outsider = world.spawn(Gold(1));
    let root = world.spawn((
        Hp(1),
        Portal(outsider),
        Sprite,
        Link(ChildOf, outsider),
        Children([Hp(2), Hp(3)]),
    ));
    let mut children = Vec::from_iter(world.links::<ChildOf>().sources(root));
    // Now their order is not that of their indices.
    world.link(children[0], ChildOf, outsider).unwrap();
    world.link(children[0], ChildOf, root).unwrap();
    children.reverse();
    world.insert_bundle(children[0], Portal(root)).unwrap();
    for target in [children[0], outsider, children[1]] {
        world.link(root, Likes(target.id()), target).unwrap();
    }
    world.write_storage::<Hp>().disable(root);
    world.set_dormant(children[1], true).unwrap();
    Camp { world, outsider, root, children }
}

#[test]
fn a_tree_keeps_its_handles_links_and_switches() {
    for format in FORMATS {
        let Camp { mut world, outsider, root, children } = camp();
        let bytes = format.write(Save::of_trees(&mut world, [root, children[0]]).unwrap());
        let save = format.read(&turnstile_ecs::Decoder::of(&mut world), &bytes).unwrap();
        let report = Load::merge(&mut world).skip_lost_links().from_save(save).unwrap();
        assert!(
            report.lost_links.iter().map(|it| [it.source, it.target]).eq([[root, outsider]; 2])
        );
        let [new, a, b] = [root, children[0], children[1]].map(|it| report.handle_of(it).unwrap());
        assert_eq!((report.handles.len(), report.handle_of(outsider)), (3, None));
        assert!(world.links::<ChildOf>().sources(new).eq([a, b]));
        assert!(world.links::<Likes>().targets(new).eq([a, b]));
        assert_eq!(world.links::<ChildOf>().targets(new).len(), 0);
        assert!(world.entities().is_dormant(b) && world.write_storage::<Hp>().enable(new));
        assert_eq!(world.read_storage::<Hp>().get_dormant(b), Some(&Hp(2)));
        let portals = world.read_storage::<Portal>();
        assert_eq!(portals.get(a).unwrap().0, new);
        assert!(!portals.get(new).unwrap().0.generation().is_alive());
    }
}

#[test]
fn the_caller_says_what_lies_outside() {
    let Camp { mut world, outsider, root, children } = camp();
    let (save, mut asked) = (Save::of_entities(&mut world, [root]).unwrap(), Vec::new());
    let keep = |saved| {
        asked.push(saved);
        (saved != children[0]).then_some(saved)
    };
    world.delete_entity(children[1]).unwrap();
    let new = Load::merge(&mut world)
        .dormant()
        .skip_lost_links()
        .with_outside(keep)
        .from_save(save)
        .unwrap()
        .handles[0]
        .1;
    assert_eq!(asked.len(), 3);
    assert_eq!(world.read_storage::<Portal>().get_dormant(new).unwrap().0, outsider);
    world.set_dormant(new, false).unwrap();
    assert!(world.links::<ChildOf>().sources(outsider).eq([root, new]));
    assert!(world.links::<Likes>().targets(new).eq([outsider]));
    assert_says(Save::of_trees(&mut world, [children[1]]), &["not alive"]);
}

#[test]
fn a_link_that_would_be_lost_is_an_error_that_changes_nothing() {
    let Camp { mut world, outsider, root, children } = camp();
    let tree = Save::of_trees(&mut world, [root]).unwrap().to_bytes().unwrap();
    let alone = Save::of_entities(&mut world, [root]).unwrap();
    let (before, source) = (world.checksum(), format!("{root:?}"));
    let words = ["`ChildOf`", &source, "with_outside", "skip_lost_links"];
    assert_says(Load::merge(&mut world).from_bytes(&tree), &words);
    assert_says(Load::in_place(&mut world, []).from_bytes(&tree), &words);
    let as_one = |saved| Some(if saved == children[0] { outsider } else { saved });
    assert_says(
        Load::merge(&mut world).with_outside(as_one).from_save(alone),
        &["1 of", "`Likes`"],
    );
    assert_eq!(world.checksum(), before);
}

#[test]
fn an_unloaded_entity_returns_to_its_handle_and_keeps_what_is_newer() {
    let Camp { mut world, outsider, root, children } = camp();
    let bytes = Save::of_trees(&mut world, [root]).unwrap().to_bytes().unwrap();
    world.unload(&[root]).unwrap();
    world.delete_without_cascade(&children).unwrap();
    assert!(world.components_of(root).unwrap().is_empty() && world.entities().is_dormant(root));
    assert_eq!(world.links::<ChildOf>().target(root), Some(outsider));

    let newcomer = world.spawn(());
    world.insert_bundle(root, (Portal(newcomer), Link(ChildOf, newcomer))).unwrap();
    assert_says(
        Load::merge(&mut world).returning(Some).from_bytes(&bytes),
        &["dead", "`returning`"],
    );
    let load = Load::merge(&mut world).returning(|it| (it == root).then_some(it));
    let report = load.with_outside(Some).from_bytes(&bytes).unwrap();
    let children = Vec::from_iter(children.iter().map(|&it| report.handle_of(it).unwrap()));
    assert!(world.write_storage::<Hp>().enable(root));
    assert_eq!(world.links::<ChildOf>().target(root), Some(newcomer));
    assert!(world.links::<ChildOf>().sources(root).eq(children.clone()));
    let portals = world.read_storage::<Portal>();
    assert_eq!([root, children[0]].map(|it| portals.get(it).unwrap().0), [newcomer, root]);
}

#[test]
fn it_is_like_spawning() {
    let mut source = Game::fresh().world;
    let plain = source.spawn((Lift(1), Poison(1)));
    source.remove_bundle::<Height>(plain).unwrap();
    let tall = source.spawn((Lift(2), Height(9)));
    let save = Save::of_entities(&mut source, [plain, tall]).unwrap();

    let mut world = Game::fresh().world;
    world.observe(|on: OnInsert<Lift>, mut seen: Write<Vec<Entity>>| seen.push(on.entity()));
    let neighbour = world.spawn((Poison(5), Lift(5)));
    let report = Load::merge(&mut world).from_save(save).unwrap();
    let [plain, tall] = [plain, tall].map(|it| report.handle_of(it).unwrap());
    assert_eq!(
        [plain, tall].map(|it| world.read_storage::<Height>().get(it).cloned()),
        [None, Some(Height(9))]
    );
    assert_eq!(plain.id(), neighbour.id() + 1);
    assert_ne!(tall.id() / usize::BITS, plain.id() / usize::BITS);
    world.maintain();
    assert_eq!(*world.fetch::<Vec<Entity>>(), [neighbour, plain, tall]);
}

#[test]
fn a_whole_world_merges_without_its_resources() {
    let (save, mut game) = (Game::after(1, 8).take(), Game::after(2, 8));
    let (count, fate) = (save.entities().len(), game.world.fetch::<crate::game::Fate>().0);
    assert_eq!(Load::merge(&mut game.world).from_save(save).unwrap().handles.len(), count);
    assert_eq!(game.world.fetch::<crate::game::Fate>().0, fate);
    (8..12).for_each(|frame| game.run_frame(frame));
    assert_says(Load::merge(&mut World::new()).from_save(game.take()), &["does not know"]);
}

#[test]
fn a_tree_can_take_the_place_of_a_world() {
    let Camp { mut world, outsider, root, .. } = camp();
    let save = Save::of_trees(&mut world, [root]).unwrap();
    Load::in_place(&mut world, []).skip_lost_links().from_save(save).unwrap();
    assert!(world.is_alive(root) && !world.is_alive(outsider));
    assert_eq!(world.links::<Likes>().targets(root).len(), 2);
}

#[cfg(feature = "parallel")]
#[test]
fn other_threads_can_write_and_read() {
    let Camp { mut world, root, .. } = camp();
    let (save, decoder) =
        (Save::of_trees(&mut world, [root]).unwrap(), turnstile_ecs::Decoder::of(&mut world));
    let worker = std::thread::spawn(move || decoder.decode_bytes(&save.to_bytes().unwrap()));
    let report = Load::merge(&mut world)
        .with_outside(Some)
        .from_save(worker.join().unwrap().unwrap())
        .unwrap();
    assert_eq!(report.handles.len(), 3);
}
