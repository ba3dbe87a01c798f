//! The derive finds every handle.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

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
