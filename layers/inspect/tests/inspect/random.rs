//! Random calls, valid and not, never panic.

use fastrand::Rng;
use serde_json::json;
use turnstile_ecs::prelude::*;

use crate::{
    example,
    support::{Json, Rig},
};

const WORDS: &[&str] = &[
    "Health",
    "Position",
    "Hero",
    "Torch",
    "Goblin",
    "Footsteps",
    "turnstile::Name",
    "Score",
    "Wind",
    "Sky",
    "turnstile::Random",
    "ChildOf",
    "Guards",
    "now",
    "x",
    "target",
    "gold",
    "0",
    "",
    "..",
    "Night",
    "<b>",
    "é\0",
];
const HANDLES: &[&str] = &[
    "0v1",
    "1v1",
    "64v1",
    "128v1",
    "256v1",
    "0v2",
    "0v-1",
    "960v1073741824",
    "4294967295v2147483647",
];

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn anything(rng: &mut Rng, depth: u32) -> Json {
    match rng.u32(..if depth < 3 { 9 } else { 7 }) {
        0 => pick(
            rng,
            &[json!(null), json!(true), json!({ "$float": "NaN" }), json!({ "$float": "-inf" })],
        ),
        1 => pick(
            rng,
            &[
                json!(-1),
                json!(u32::MAX),
                json!(u64::MAX),
                json!(i64::MIN),
                json!(1e300),
                json!(0.5),
            ],
        ),
        2..=4 => rng.u32(..50).into(),
        5 => pick(rng, WORDS).into(),
        6 => pick(rng, HANDLES).into(),
        7 => (0..rng.u32(..3)).map(|_| anything(rng, depth + 1)).collect(),
        _ => (0..rng.u32(..3)).map(|_| (pick(rng, WORDS), anything(rng, depth + 1))).collect(),
    }
}

/// Mostly what the schema asks for.
fn fitting(rng: &mut Rng, schema: &Json) -> Json {
    match schema["type"].as_str() {
        _ if rng.u32(..25) == 0 => anything(rng, 0),
        _ if schema["enum"].is_array() => pick(rng, schema["enum"].as_array().unwrap()),
        Some("integer") => rng.u32(..12).into(),
        Some("boolean") => rng.bool().into(),
        Some("string") if schema["pattern"].is_string() => pick(rng, HANDLES).into(),
        Some("string") => pick(rng, WORDS).into(),
        Some("array") => (0..rng.u32(..3)).map(|_| fitting(rng, &schema["items"])).collect(),
        Some("object") if schema["properties"].is_object() => {
            let mut members = serde_json::Map::new();
            for (name, member) in schema["properties"].as_object().unwrap() {
                if schema["required"].as_array().unwrap().contains(&json!(name))
                    || rng.u32(..3) == 0
                {
                    members.insert(name.clone(), fitting(rng, member));
                }
            }
            members.into()
        }
        Some("object") => {
            json!({ pick(rng, WORDS): pick(rng, &[json!(null), json!({ "now": 0, "most": 0 })]) })
        }
        _ => anything(rng, 0),
    }
}

/// Whether it may change the game.
fn is_edit(method: &str) -> bool {
    ["mutate", "insert", "remove", "spawn", "time.step", "rewind", "pause", "open"]
        .iter()
        .any(|it| method.contains(it))
}

/// Returns how many calls succeeded.
fn call_at_random(rig: &mut Rig, seed: u64, may_edit: bool) -> usize {
    let mut methods = rig.call("rpc.discover", json!({}))["methods"].as_array().unwrap().clone();
    methods.retain(|it| {
        it["name"] != "time.watch" && (may_edit || !is_edit(it["name"].as_str().unwrap()))
    });
    let (rng, mut successes) = (&mut Rng::with_seed(seed), 0);
    for nth in 0..1500 {
        let method = pick(rng, &methods);
        let params = method["params"].as_array().unwrap().iter();
        let properties = Json::from_iter(
            params.clone().map(|it| (it["name"].as_str().unwrap(), it["schema"].clone())),
        );
        let required = Json::from_iter(
            params.filter(|it| it["required"] == true).map(|it| it["name"].clone()),
        );
        let params = fitting(
            rng,
            &json!({ "type": "object", "properties": properties, "required": required }),
        );
        let response = rig.respond(method["name"].as_str().unwrap(), params.clone());
        assert_ne!(response["error"]["code"], -32603, "{} {params}: {response}", method["name"]);
        successes += usize::from(response.get("result").is_some());
        rig.run(usize::from(nth % 100 == 0));
    }
    successes
}

#[test]
fn random_calls_never_panic() {
    for seed in 0..2 {
        let mut rig = Rig::new(|| example::new_game(20)).with(|it| it.with_history(12));
        assert!(call_at_random(&mut rig, seed, true) > 400);
        rig.inspector.set_paused(false);
        rig.run(60);
    }
}

#[test]
fn random_looking_changes_nothing() {
    let [mut rig, mut untouched] = [(); 2].map(|()| Rig::new(|| example::new_game(20)));
    assert!(call_at_random(&mut rig, 2, false) > 400);
    rig.run(100);
    untouched.run(rig.inspector.frame() as usize);
    assert_eq!(rig.world().checksum(), untouched.world().checksum());
}
