//! The derive finds every handle.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque},
    rc::Rc,
    sync::Arc,
};

use turnstile_ecs::prelude::*;

use crate::tools::blanks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, MapEntities)]
struct Target(Entity);

#[derive(Debug, PartialEq, MapEntities)]
enum Order {
    Wait,
    Follow { leader: Entity, distance: f32 },
    Then(Box<Order>, Option<Box<Order>>),
}

#[derive(Debug, PartialEq, MapEntities)]
struct Tagged<T: MapEntities>(&'static str, T);

#[track_caller]
fn assert_maps<T: MapEntities + PartialEq + std::fmt::Debug>(make: fn(Entity, Entity) -> T) {
    let [old, kept, new] = blanks(&mut World::new());
    let mut value = make(old, kept);
    value.map_entities(&mut |entity| if entity == old { new } else { entity });
    assert_eq!(value, make(new, kept));
}

macro_rules! assert_fields_map {
    (|$a:ident, $b:ident| $($field:ty = $value:expr;)*) => {$({
        #[derive(Debug, PartialEq, MapEntities)]
        struct Holder(u8, $field);
        assert_maps(|$a, $b| Holder(0, $value));
    })*};
}

#[test]
fn it_goes_into_enums_and_generic_types() {
    assert_maps(|a, b| {
        let follow = |leader| Box::new(Order::Follow { leader, distance: 1.0 });
        vec![Order::Wait, Order::Then(follow(b), Some(follow(a)))]
    });
    assert_maps(|a, b| Tagged("pair", [a, b]));
}

#[test]
fn it_goes_through_containers() {
    assert_fields_map! { |a, b|
        (u8, [Entity; 2]) = (1, [a, b]);
        Vec<Option<(Entity, String)>> = vec![Some((a, "a".into())), None, Some((b, "b".into()))];
        VecDeque<Target> = [Target(a), Target(b)].into();
        Box<[Entity]> = [a, b].into();
        HashSet<Entity> = [a, b].into();
        BTreeSet<(u8, Entity)> = [(0, a), (0, b)].into();
        HashMap<Entity, Target> = [(a, Target(b)), (b, Target(a))].into();
        BTreeMap<String, Vec<Entity>> = [("both".into(), vec![a, b])].into();
        (HashSet<u8>, Entity, Entity) = ([1].into(), a, b);
    }
}

#[test]
fn it_goes_through_sets_and_maps_whose_types_do_not_say_entity() {
    type Friends = HashSet<Entity>;
    type Seats = BTreeMap<u8, Entity>;
    type Rivals = HashMap<Entity, Target>;
    assert_fields_map! { |a, b|
        Friends = [a, b].into();
        Seats = [(0, a), (1, b)].into();
        Rivals = [(a, Target(b)), (b, Target(a))].into();
        HashSet<Target> = [Target(a), Target(b)].into();
        BTreeSet<Target> = [Target(a), Target(b)].into();
        HashMap<Target, u8> = [(Target(a), 1), (Target(b), 2)].into();
        BTreeMap<Target, Entity> = [(Target(a), b), (Target(b), a)].into();
    }
}

#[test]
fn it_goes_through_pointers_results_and_aliases() {
    type Aim = (f32, Entity);
    type Route = Vec<(String, u8, Entity)>;
    type Squads = HashMap<u8, Vec<Aim>>;
    type Tagged<T> = Option<(T, Entity)>;
    assert_fields_map! { |a, b|
        (Arc<Entity>, Rc<Target>) = (a.into(), Target(b).into());
        Arc<[(Entity, u8)]> = [(a, 0), (b, 1)].into();
        [Result<Entity, Box<Target>>; 2] = [Ok(a), Err(Target(b).into())];
        (RefCell<Entity>, LinkedList<Entity>) = (a.into(), [b, a].into());
        Vec<Aim> = vec![(0.5, a), (1.0, b)];
        Route = vec![(String::new(), 0, a), (String::new(), 1, b)];
        Squads = [(0, vec![(0.5, a), (1.0, b)])].into();
        [Tagged<u8>; 2] = [Some((0, a)), Some((1, b))];
        (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, Entity, Entity) = (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, a, b);
    }
}

/// A robot with two children, of which `wire` gets the robot and the first. Returns a copy and its first.
fn copy_of(world: &mut World, wire: impl FnOnce(&mut World, Entity, Entity)) -> [Entity; 2] {
    let first_child = |world: &World, root| world.links::<ChildOf>().sources(root).next().unwrap();
    let robot = world.spawn(Children([(), ()]));
    wire(world, robot, first_child(world, robot));
    let copy = world.instantiate(robot, ()).unwrap();
    [copy, first_child(world, copy)]
}

#[test]
fn a_component_is_mapped_by_its_types_and_not_by_their_names() {
    mod own {
        use turnstile_ecs::prelude::*;

        #[derive(Clone, MapEntities)]
        pub struct Vec<T>(pub T, pub Entity);

        #[derive(Clone)]
        pub struct HashMap<K, V>(pub std::marker::PhantomData<(K, V)>);
    }
    type Socket = (u8, Entity);

    #[derive(Component, Clone)]
    struct Wiring {
        own: own::Vec<f32>,
        _opaque: own::HashMap<Entity, Entity>,
        _label: std::marker::PhantomData<Socket>,
        socket: Socket,
        inside: Arc<Vec<Entity>>,
        outside: Arc<Vec<Entity>>,
    }

    let mut world = World::new();
    let outside = Arc::new(vec![world.spawn(())]);
    let [copy, part] = copy_of(&mut world, |world, robot, part| {
        let (own, _opaque) = (own::Vec(0.0, part), own::HashMap(Default::default()));
        let (socket, inside, outside) = ((0, part), vec![part].into(), outside.clone());
        world
            .insert_bundle(
                robot,
                Wiring { own, _opaque, _label: Default::default(), socket, inside, outside },
            )
            .unwrap();
    });
    let wiring = world.component::<Wiring>(copy).unwrap();
    assert_eq!([wiring.own.1, wiring.socket.1, wiring.inside[0]], [part; 3]);
    assert!(Arc::ptr_eq(&wiring.outside, &outside));
}

#[test]
fn so_are_the_data_of_links_and_components_whose_traits_are_written_by_hand() {
    #[derive(Relation, Clone)]
    struct Rope(Option<Entity>);

    #[derive(Clone, MapEntities)]
    struct Chain(Entity);

    impl Relation for Chain {}

    impl Component for Chain {
        type Storage = VecStorage<Self>;
    }

    #[derive(Clone, MapEntities)]
    struct Generic<T: MapEntities>(T);

    impl Relation for Generic<Entity> {}

    let mut world = World::new();
    world.declare::<Chain>(|it| it.cloneable());
    world.declare_relation::<Generic<Entity>>(|it| it.maps_entities());
    let [copy, part] = copy_of(&mut world, |world, robot, part| {
        let links =
            (Link(Rope(Some(part)), robot), Link(Chain(part), robot), Link(Generic(part), robot));
        world.insert_bundle(robot, (Chain(part), links)).unwrap();
    });
    assert_eq!(world.component::<Chain>(copy).unwrap().0, part);
    assert_eq!(world.links::<Rope>().get(copy, copy).unwrap().0, Some(part));
    assert_eq!(world.links::<Chain>().get(copy, copy).unwrap().0, part);
    assert_eq!(world.links::<Generic<Entity>>().get(copy, copy).unwrap().0, part);
}

#[test]
fn a_handle_in_a_type_without_the_derive_makes_cloning_an_error() {
    #[derive(Clone, Copy, Default)]
    struct Aim(#[expect(dead_code)] Option<Entity>);
    #[derive(Clone, Default)]
    struct Boxed(#[expect(dead_code)] Box<[Aim]>);
    #[derive(Clone, Default)]
    struct Hooked(
        #[expect(dead_code)] Vec<Aim>,
        #[expect(dead_code)] Option<Arc<dyn Fn() + Send + Sync>>,
    );
    #[derive(Clone, Default)]
    struct Plain(#[expect(dead_code)] Vec<(f32, String)>);
    type Table<K, V> = HashMap<K, V>;

    macro_rules! clone {
        ($($field:ty),*) => {[$({
            #[derive(Component, Clone, Default)]
            struct Turret {
                _owner: Option<Entity>,
                _aim: $field,
            }
            let mut world = World::new();
            let turret = world.spawn(Turret::default());
            let outcome = world.clone_entity(turret).map_err(|error| error.to_string());
            assert_eq!(world.entities().join().count(), 1 + usize::from(outcome.is_ok()));
            outcome
        }),*]};
    }
    let hidden = clone!(Aim, Boxed, Hooked, Arc<Aim>, Vec<(Entity, Aim)>, Table<Entity, Aim>);
    for message in hidden.map(Result::unwrap_err) {
        assert!(
            ["`_aim`", "`Turret`", "MapEntities"].iter().all(|it| message.contains(it)),
            "{message}"
        );
    }
    let plain = clone!(Plain, Option<Target>, Table<u8, Target>, Table<Entity, Plain>, Arc<std::sync::Mutex<Aim>>);
    assert!(plain.iter().all(Result::is_ok), "{plain:?}");
}

#[test]
fn a_handle_has_its_auto_traits_all_the_same() {
    fn moves_freely(_: impl Unpin + std::panic::UnwindSafe + Send) {}
    moves_freely((&World::new().spawn(()), Entity::from_bits(1 << 32)));
}
