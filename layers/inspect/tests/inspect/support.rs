//! A game with its inspector, and calls to it.

use serde_json::json;
use turnstile_ecs::prelude::*;
use turnstile_inspect::{Game, Inspector};

pub type Json = serde_json::Value;

pub struct Rig<G = (World, Schedule)> {
    pub game: G,
    pub inspector: Inspector,
}

impl<G: Game + 'static> Rig<G> {
    pub fn new(new_game: impl Fn() -> G + Send + 'static) -> Self {
        Self { game: new_game(), inspector: Inspector::new(new_game) }
    }

    pub fn with(self, set: impl FnOnce(Inspector) -> Inspector) -> Self {
        Self { inspector: set(self.inspector), ..self }
    }

    pub fn world(&mut self) -> &mut World {
        self.game.simulation().0
    }

    #[track_caller]
    pub fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.inspector.run(&mut self.game).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    pub fn send(&mut self, request: &str) -> Json {
        serde_json::from_str(&self.inspector.call(&mut self.game, request)).unwrap()
    }

    pub fn respond(&mut self, method: &str, params: Json) -> Json {
        self.send(
            &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string(),
        )
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Json) -> Json {
        let mut response = self.respond(method, params);
        assert!(response.get("result").is_some(), "{response}");
        response["result"].take()
    }

    /// The message of the error.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Json) -> String {
        let response = self.respond(method, params);
        response["error"]["message"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
    }

    /// One line for each write, from a replay that must be exact.
    #[track_caller]
    pub fn story(&mut self, params: Json) -> Vec<String> {
        let blame = self.call("history.who_changed", params);
        assert_eq!(blame["exact"], true, "{blame}");
        let line = |it: &Json| {
            let parts = ["kind", "name", "change", "before", "after"].map(|key| &it[key]);
            let text = |part: &Json| part.as_str().map_or_else(|| part.to_string(), String::from);
            Vec::from_iter(parts.into_iter().filter(|it| !it.is_null()).map(text)).join(" ")
        };
        blame["changes"].as_array().unwrap().iter().map(line).collect()
    }
}

pub fn handle(entity: Entity) -> String {
    format!("{}v{}", entity.id(), entity.generation().id())
}

/// One member of each object in a list.
pub fn column(list: &Json, key: &str) -> Json {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

/// The object in a list that has this name.
#[track_caller]
pub fn named<'a>(list: &'a Json, name: &str) -> &'a Json {
    list.as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("{list}"))
}

#[track_caller]
pub fn assert_mentions(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
