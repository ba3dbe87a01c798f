//! Changing the world, now and in the past.

use serde_json::json;
use turnstile_ecs::prelude::*;

use crate::{
    shop::{self, OWNER, Purse},
    support::{Rig, assert_mentions},
};

fn gold(rig: &mut Rig) -> i64 {
    rig.world().read_storage::<Purse>().join().next().unwrap().gold
}

#[test]
fn an_entity_is_spawned_changed_and_deleted() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(1);
    let entity = rig.call("world.spawn_entity", json!({ "components": { "turnstile::Name": "Till" } }))["entity"].take();
    rig.call(
        "world.insert_components",
        json!({ "entity": entity, "components": { "Receipt": 4 } }),
    );
    assert_eq!(gold(&mut rig), 109, "the observer has run");
    rig.call(
        "world.mutate_components",
        json!({ "entity": entity, "component": "Receipt", "value": 5 }),
    );
    let found =
        rig.call("world.get_components", json!({ "entity": entity, "components": ["Receipt"] }));
    assert_eq!(found["components"], json!({ "Receipt": 5 }));

    rig.call("world.remove_components", json!({ "entity": entity, "components": ["Receipt"] }));
    assert_eq!(
        rig.call("world.list_components", json!({ "entity": entity })),
        json!(["turnstile::Name"])
    );
    rig.call("world.despawn_entity", json!({ "entity": entity }));
    assert_mentions(
        &rig.refusal("world.despawn_entity", json!({ "entity": entity })),
        "is not alive",
    );
}

#[test]
fn a_refused_edit_changes_nothing_and_goes_nowhere() {
    let (mut rig, mut untouched) = (Rig::new(shop::new_game), Rig::new(shop::new_game));
    rig.run(5);
    let half_good = json!({ "Purse": { "gold": 1, "millis": 1 }, "Receipt": -1 });
    let refused = [
        ("world.spawn_entity", json!({ "components": half_good }), "expected u32"),
        (
            "world.insert_components",
            json!({ "entity": OWNER, "components": half_good }),
            "expected u32",
        ),
        (
            "world.remove_components",
            json!({ "entity": OWNER, "components": ["Purse", "Hat"] }),
            "`Hat`",
        ),
        (
            "world.mutate_components",
            json!({ "entity": OWNER, "component": "Purse", "path": "gold", "value": "x" }),
            "expected i64",
        ),
        (
            "world.mutate_components",
            json!({ "entity": OWNER, "component": "Purse", "path": ".gld", "value": 1 }),
            "no `gld`",
        ),
    ];
    for (method, mut params, cause) in refused {
        assert_mentions(&rig.refusal(method, params.clone()), cause);
        params["frame"] = 2.into();
        assert_mentions(&rig.refusal(method, params), cause);
    }
    rig.run(1);
    untouched.run(6);
    assert_eq!(rig.world().checksum(), untouched.world().checksum());
}

#[test]
fn an_edit_in_the_past_takes_the_game_there_and_it_runs_on() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(9);
    rig.call("world.mutate_resources", json!({ "resource": "Wage", "value": 1001, "frame": 1 }));
    let purse =
        json!({ "entity": OWNER, "component": "Purse", "path": "gold", "value": 5, "frame": 1 });
    rig.call("world.mutate_components", purse);
    rig.run(3);
    assert_eq!((rig.inspector.frame(), rig.inspector.is_paused(), gold(&mut rig)), (1, true, 5));
    assert_eq!(rig.call("time.resume", json!({}))["history"]["last"], 1);
    rig.run(1);
    assert_eq!(gold(&mut rig), 1005);
}

#[test]
fn a_hook_that_panics_fails_only_the_call() {
    let mut rig = Rig::new(shop::new_game);
    rig.world().declare::<Purse>(|it| it.on_remove(|_, _| panic!("it is chained on")));
    let refusal =
        rig.refusal("world.remove_components", json!({ "entity": OWNER, "components": ["Purse"] }));
    assert_mentions(&refusal, "it is chained on");
    rig.run(1);
}

#[test]
fn editing_a_state_enters_it() {
    #[derive(States, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[turnstile(saved)]
    enum Door {
        Open,
        Shut,
    }

    let mut rig = Rig::new(|| {
        let mut world = shop::new_game().0;
        world.on_enter(Door::Shut, |mut commands: Commands| _ = commands.spawn(Name::new("Bolt")));
        (world, Schedule::builder().with_state(Door::Open).build().unwrap())
    });
    rig.run(1);
    rig.call(
        "world.mutate_resources",
        json!({ "resource": "Door", "path": "current", "value": "Shut" }),
    );
    let door = rig.call("world.get_resources", json!({ "resource": "Door" }));
    assert_eq!(door["value"], json!({ "current": "Shut", "previous": "Open" }));
    assert_eq!(rig.call("world.query", json!({ "filter": { "name": "Bolt" } }))["total"], 1);

    rig.call("world.mutate_resources", json!({ "resource": "Door", "value": "Open" }));
    let door = rig.call("world.get_resources", json!({ "resource": "Door" }));
    assert_eq!(door["value"], json!({ "current": "Open", "previous": "Shut" }));
}

#[test]
fn a_refusal_speaks_in_the_terms_of_the_protocol() {
    #[derive(Component)]
    #[turnstile(outside_simulation)]
    struct Halo;

    let mut rig = Rig::new(shop::new_game);
    rig.world().spawn(Halo);
    rig.run(1);
    for (component, path, expected) in [
        ("Purse", "gold", "`Purse` of 0v1: at `gold`: invalid type: boolean `true`, expected i64"),
        ("Receipt", "", "the entity 0v1 has no `Receipt`"),
        ("Halo", "", "`Halo` is known only by name. Declare it `saved`"),
        ("Name", "", "Use its stable name, `turnstile::Name`"),
    ] {
        let edit = json!({ "entity": OWNER, "component": component, "path": path, "value": true });
        assert_mentions(&rig.refusal("world.mutate_components", edit), expected);
    }
}
