//! Clones of entities and of trees.

use turnstile_ecs::{CloneError, prelude::*};

use crate::{relations::*, support::*, tools::*};

#[derive(Component, Clone, Debug, PartialEq, MapEntities)]
struct Wired([Entity; 2]);

#[derive(Component)]
struct Socket;

#[test]
fn what_stays_inside_the_tree_leads_to_the_copies() {
    let mut world = World::new();
    let [holder, outsider] = blanks(&mut world);
    let root = world.spawn((A(0), Link(ChildOf, holder), Children([A(1), A(2)])));
    let [first, second] = sources::<ChildOf>(&world, root)[..] else { panic!() };
    world.links_mut::<ChildOf>().move_before(second, Some(first), root);
    world.insert_bundle(first, (Wired([root, outsider]), Link(Likes(1), outsider))).unwrap();
    for source in [first, second, outsider] {
        world.link(source, Likes(2), root).unwrap();
    }

    let copies = world.instantiate_batch(root, (0..70).map(B)).unwrap();
    assert_eq!(sources::<ChildOf>(&world, holder)[1..], copies);
    for (n, &copy) in (0..).zip(&copies) {
        let [second, first] = sources::<ChildOf>(&world, copy)[..] else { panic!() };
        assert_eq!([copy, first, second].map(|e| get::<A>(&world, e).unwrap().0), [0, 1, 2]);
        assert_eq!([copy, first].map(|e| get(&world, e)), [Some(B(n)), None]);
        assert_eq!(get(&world, first), Some(Wired([copy, outsider])));
        assert_eq!(targets::<Likes>(&world, first), [outsider, copy]);
        assert_eq!(sources::<Likes>(&world, copy), [first, second]);
    }
    let alone = world.clone_entity(root).unwrap();
    assert_eq!((get(&world, alone), sources::<ChildOf>(&world, alone)), (Some(A(0)), vec![]));
}

#[test]
fn overrides_take_the_place_of_components_and_links() {
    let mut world = World::new();
    let [orc, troll] = blanks(&mut world);
    let template = world.spawn((A(1), B(1), C(1), Link(Aims(0), orc)));
    world.write_storage::<C>().disable(template);
    world.observe(|_: OnInsert<B>, mut inserted: Write<u32>| *inserted += 1);
    let overrides = [(A(2), Some(B(2)), None), (A(3), None, Some(Link(Aims(0), troll)))];
    let copies = world.instantiate_batch(template, overrides).unwrap();
    let look = |e| (get(&world, e), get(&world, e), targets::<Aims>(&world, e));
    assert_eq!(look(copies[0]), (Some(A(2)), Some(B(2)), vec![orc]));
    assert_eq!(look(copies[1]), (Some(A(3)), Some(B(1)), vec![troll]));
    assert!(copies.iter().all(|&copy| world.write_storage::<C>().enable(copy)));
    assert_eq!(world.instantiate_batch(template, [(); 0]), Ok(vec![]));
    assert_eq!((world.run(|| ()), *world.fetch::<u32>()), ((), 2));
}

#[test]
fn a_component_that_is_not_clone_is_named_with_the_remedies() {
    #[derive(Component, Clone)]
    #[turnstile(left_out_of_clones)]
    struct Selected;

    let mut world = World::new();
    let root = world.spawn((Selected, Foreign(5_u8), Children([Socket])));
    let error = world.instantiate(root, ()).unwrap_err().to_string();
    assert_mentions(&error, &["`Foreign<u8>`", "cloneable()", "left_out_of_clones"]);
    let error = world.instantiate(root, Foreign(6_u8)).unwrap_err();
    assert!(matches!(error, CloneError::NotCloneable { entity, .. } if entity != root));
    assert_eq!(awake(&world).len(), 2);

    world.declare::<Foreign<u8>>(|it| it.cloneable());
    world.declare::<Socket>(|it| it.left_out_of_clones());
    let copy = world.instantiate(root, ()).unwrap();
    assert_eq!(world.components_of(copy).unwrap(), ["Foreign<u8>"]);
    world.delete_entity(root).unwrap();
    assert_eq!(world.clone_entity(root), Err(CloneError::Dead(root)));
}

#[test]
fn a_clone_that_panics_halfway_through_a_word_leaves_no_part_behind() {
    #[derive(Component)]
    struct Limited(std::sync::Arc<()>);

    impl Clone for Limited {
        fn clone(&self) -> Self {
            assert!(std::sync::Arc::strong_count(&self.0) < 80, "sold out");
            Self(self.0.clone())
        }
    }

    let (mut world, token) = (World::new(), std::sync::Arc::new(()));
    let root = world.spawn((A(0), Children([(B(0), Limited(token.clone()))])));
    assert_eq!(panic_of(|| world.instantiate_batch(root, [C(0); 100])), "sold out");
    assert_eq!((awake(&world).len(), std::sync::Arc::strong_count(&token)), (2, 2));
    assert_eq!([world.read_storage::<B>().count(), world.read_storage::<C>().count()], [1, 0]);
}

#[test]
fn commands_instantiate_with_or_without_a_handle_and_report_a_dead_template() {
    let mut world = World::new();
    let template = world.spawn((A(0), Children([B(0)])));
    world.set_dormant(template, true).unwrap();
    let mut handles = Vec::new();
    let skipped = skipped_in(&mut world, |world| {
        world.run(|mut commands: Commands| {
            (1..20).for_each(|n| _ = commands.instantiate(template, A(n)));
            handles.push(commands.instantiate(template, A(20)).id());
            commands.insert(handles[0], C(1));
            commands.delete(template);
            handles.push(commands.instantiate(template, A(21)).id());
        });
    });
    assert_eq!((awake(&world).len(), all(&world)), (40, vec![(handles[0], C(1))]));
    assert_eq!(get(&world, handles[0]), Some(A(20)));
    assert!(!world.entities().is_alive(handles[1]));
    assert!(skipped.iter().map(|it| it.entity).eq([template]));
    assert!(skipped[0].to_string().contains("`instantiate("));
}
