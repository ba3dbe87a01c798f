//! Entities, resources and systems, in the present and in the past.

use serde_json::json;
use turnstile_ecs::prelude::*;

use crate::{
    example,
    shop::{self, OWNER, Purse},
    support::{Json, Rig, assert_mentions, column, handle, named},
};

fn camp() -> Rig {
    let mut rig = Rig::new(|| example::new_game(40));
    rig.run(2);
    rig
}

fn names(rig: &mut Rig, filter: Json) -> Json {
    column(&rig.call("world.query", json!({ "filter": filter }))["rows"], "name")
}

#[test]
fn entities_are_found_by_name_by_components_and_by_value() {
    let rig = &mut camp();
    let sleeper = rig.world().spawn(Name::new("Ébra"));
    rig.world().set_dormant(sleeper, true).unwrap();
    assert_eq!(names(rig, json!({ "name": "BRA" })), json!(["Bran", "Ébra"]));
    assert_eq!(names(rig, json!({ "name": "éb" })), json!(["Ébra"]));
    assert_eq!(
        names(rig, json!({ "with": ["Footsteps"], "without": ["Shield"] })),
        json!(["Ada", "Cleo"])
    );
    let comparisons = [
        ("Health", "most", ">=", json!(120), json!(["Ada", "Bran"])),
        ("Position", "y", ">", json!(110), json!(["Ada"])),
        ("Hero", "class", "!=", json!("Ranger"), json!(["Ada", "Cleo"])),
        ("Hero", "class", "~", json!("heal"), json!(["Cleo"])),
        ("Shield", "blocks", "=", json!(2.0), json!(["Bran"])),
    ];
    for (component, path, op, value, found) in comparisons {
        let filter = json!({ "where": [{ "component": component, "path": path, "op": op, "value": value }] });
        assert_eq!(names(rig, filter), found);
    }
    assert_eq!(names(rig, json!({ "with": ["Hat"] })), json!([]));
    assert_mentions(
        &rig.refusal("world.query", json!({ "filter": { "with": ["Hat"] }, "strict": true })),
        "`Hat`",
    );
}

#[test]
fn a_large_world_gives_the_same_page_by_every_route() {
    let mut rig = Rig::new(shop::new_game);
    let all = rig.world().spawn_batch((0..6000).map(|nth| Purse { gold: -nth, millis: 0 }));
    rig.run(1);
    let in_debt =
        json!({ "where": [{ "component": "Purse", "path": "gold", "op": "<", "value": -991 }] });
    let mut params = json!({ "filter": in_debt, "offset": 3000, "limit": 2 });
    let expected = (json!(4999), json!([handle(all[4001]), handle(all[4002])]));
    let page = |rig: &mut Rig, params: &Json| {
        let page = rig.call("world.query", params.clone());
        (page["total"].clone(), column(&page["rows"], "entity"))
    };
    // The twin searches for a running game, and a paused one does it in slices.
    assert_eq!(page(&mut rig, &params), expected);
    rig.inspector.set_paused(true);
    assert_eq!(page(&mut rig, &params), expected);
    params["frame"] = 1.into();
    assert_eq!(page(&mut rig, &params), expected);

    let last =
        page(&mut rig, &json!({ "filter": { "without": ["turnstile::Name"] }, "offset": 5999 }));
    assert_eq!(last, (json!(6000), json!([handle(all[5999])])));
}

#[test]
fn an_entity_has_its_disabled_components_its_unsaved_ones_and_its_links() {
    let rig = &mut camp();
    let bran =
        rig.call("world.query", json!({ "filter": { "name": "Bran" } }))["rows"][0]["entity"]
            .take();
    let report = rig.call("world.get_entity", json!({ "entity": bran }));
    let shield = json!({ "name": "Shield", "enabled": false, "value": { "blocks": 2 } });
    assert_eq!(*named(&report["components"], "Shield"), shield);
    assert_eq!(
        *named(&report["components"], "Footsteps"),
        json!({ "name": "Footsteps", "enabled": true })
    );
    assert_eq!(column(&report["links"], "relation"), json!(["ChildOf", "Guards"]));
    let guard = &report["links"][1]["ends"][0];
    assert_eq!((&guard["name"], &guard["data"]), (&json!("Cleo"), &json!({ "distance": 40.0 })));

    let cleo = rig.call("world.get_entity", json!({ "entity": guard["entity"] }));
    assert_eq!(
        (&cleo["links"][1]["direction"], &cleo["links"][1]["ends"][0]["entity"]),
        (&json!("out"), &bran)
    );
}

#[test]
fn the_tree_has_roots_and_children() {
    let rig = &mut camp();
    let roots = rig.call("world.list_children", json!({ "limit": 1 }));
    assert_eq!((&roots["total"], &roots["rows"][0]["children"]), (&json!(36), &json!(2)));
    let gear = rig
        .call("world.list_children", json!({ "entity": roots["rows"][0]["entity"], "frame": 1 }));
    assert_eq!(column(&gear["rows"], "name"), json!(["Sword", "Torch"]));
}

#[test]
fn the_past_shows_only_what_the_game_had_then() {
    let rig = &mut camp();
    let spark = rig.world().spawn((ViewOnly, Name::new("Spark")));
    assert_eq!(rig.call("world.get_entity", json!({ "entity": handle(spark) }))["view"], true);
    assert_eq!(rig.call("world.query", json!({}))["total"], 41);
    assert_eq!(rig.call("world.query", json!({ "frame": 2 }))["total"], 40);
    let then = rig.call("world.list_components", json!({ "entity": OWNER, "frame": 2 }));
    assert_eq!(then, json!(["Health", "Hero", "Position", "turnstile::Name"]));
}

#[test]
fn resources_are_listed_with_states_and_with_those_that_nothing_declares() {
    let resources = camp().call("world.list_resources", json!({}));
    assert_eq!(
        column(&resources, "name"),
        json!(["Score", "Sky", "Wind", "turnstile::Random", "turnstile::Time"])
    );
    assert_eq!(named(&resources, "Sky")["state"], true);

    #[derive(Default)]
    struct Keyboard;

    fn steer(_: Read<Keyboard>, _: Entities, _: Read<LazyUpdate>) {}
    fn audit(_: &mut World) {}

    let mut rig = Rig::new(|| {
        (
            World::new(),
            Schedule::builder().add(Stage::Update, (steer, audit).chain()).build().unwrap(),
        )
    });
    rig.run(1);
    assert_eq!(
        rig.call("world.list_resources", json!({})),
        json!([{ "name": "Keyboard", "state": false }])
    );
}

#[test]
fn the_time_is_shown_now_and_in_the_past() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(5);
    for (params, frame) in [(json!({}), 5), (json!({ "frame": 2 }), 2)] {
        let resources = rig.call("world.list_resources", params);
        let time = named(&resources, "turnstile::Time");
        assert_eq!((&time["value"]["frame"], &time["read_only"]), (&json!(frame), &json!(true)));
    }
    let time = rig.call("world.get_resources", json!({ "resource": "turnstile::Time" }));
    assert!((time["value"]["elapsed"].as_f64().unwrap() - 5.0 / 60.0).abs() < 1e-6);
}

#[test]
fn a_generator_is_one_value() {
    let roll = |mut random: Write<Random>| _ = random.chance(0.5);
    let new_game =
        move || (World::new(), Schedule::builder().add(Stage::Update, roll).build().unwrap());
    let (mut rig, resource) = (Rig::new(new_game), json!({ "resource": "turnstile::Random" }));
    rig.run(2);
    let params = json!({ "from": 1, "to": 2, "name": "turnstile::Random" });
    let fields = &rig.call("history.compare", params)["differences"][0]["fields"];
    assert_eq!(column(fields, "path"), json!([""]));
    assert_eq!(fields[0]["after"], rig.call("world.get_resources", resource.clone())["value"]);

    let edit =
        |value: &Json| json!({ "resource": "turnstile::Random", "path": "", "value": value });
    rig.call("world.mutate_resources", edit(&fields[0]["before"]));
    assert_eq!(fields[0]["before"], rig.call("world.get_resources", resource)["value"]);
    assert_mentions(
        &rig.refusal("world.mutate_resources", edit(&json!("12"))),
        "64 hexadecimal digits",
    );
}

#[test]
fn systems_have_a_graph_a_timeline_and_storages() {
    let rig = &mut camp();
    let (graph, profile) = (
        rig.call("schedule.graph", json!({})),
        rig.call("schedule.profile", json!({ "frame": 1 })),
    );
    assert_eq!(column(&graph["nodes"], "name"), column(&profile["systems"], "name"));
    let name = |end: &Json| &graph["nodes"][end.as_u64().unwrap() as usize]["name"];
    let is_it = |edge: &&Json| name(&edge["from"]) == "wander" && name(&edge["to"]) == "aim";
    assert_eq!(
        graph["edges"].as_array().unwrap().iter().find(is_it).unwrap()["causes"],
        json!(["Position"])
    );
    assert_eq!(named(&profile["systems"], "wander")["runs"].as_array().unwrap().len(), 1);
    assert!(column(&profile["systems"], "critical").as_array().unwrap().contains(&true.into()));

    let storages = rig.call("world.list_storages", json!({}));
    assert_eq!(
        (&named(&storages, "Goblin")["count"], &named(&storages, "Shield")["disabled"]),
        (&json!(33), &json!(1))
    );
}

#[test]
fn a_strict_search_refuses_a_field_that_nothing_has() {
    let mut rig = camp();
    let search = |path: &str, strict: bool| {
        let condition = json!({ "component": "Health", "path": path, "op": "<", "value": 0 });
        json!({ "filter": { "where": [condition] }, "strict": strict })
    };
    assert_eq!(rig.call("world.query", search("now", true))["total"], 0);
    assert_eq!(rig.call("world.query", search("nwo", false))["total"], 0);
    assert_eq!(rig.refusal("world.query", search("nwo", true)), "no `Health` has a field `nwo`");
}
