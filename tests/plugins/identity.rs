//! Which plugins are the same, and what a plugin's label stands for.

use std::borrow::Cow;

use turnstile_ecs::{plugin_named, prelude::*, schedule::BuildError};

use crate::{first_frame, note, refusal, support::*};

/// Has settings, and does not say how they compare.
struct Opaque(&'static str);

impl Plugin for Opaque {
    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note(self.0))
    }
}

#[derive(PartialEq)]
struct Comparable(&'static str);

impl Plugin for Comparable {
    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note(self.0))
    }

    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

/// A plugin for each name, with one system, which adds others.
#[derive(Clone)]
pub struct Part(pub &'static str, pub Vec<Part>);

impl Plugin for Part {
    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        let builder = builder.add(Stage::Update, note(self.0));
        self.1.iter().cloned().fold(builder, ScheduleBuilder::add_plugin)
    }

    fn name(&self) -> Cow<'static, str> {
        self.0.into()
    }

    fn is_same(&self, _: &Self) -> bool {
        true
    }
}

pub fn part(name: &'static str) -> Part {
    Part(name, Vec::new())
}

fn chain(builder: ScheduleBuilder, names: &[&'static str]) -> ScheduleBuilder {
    let order = |builder: ScheduleBuilder, pair: &[&'static str]| {
        builder.order(plugin_named(pair[0]), plugin_named(pair[1]))
    };
    names.windows(2).fold(builder, order)
}

#[test]
fn settings_are_never_lost_in_silence() {
    let twice = |second| Schedule::builder().add_plugin(Comparable("a")).add_plugin(second);
    assert_eq!(first_frame(twice(Comparable("a"))), ["a"]);
    let error = twice(Comparable("b")).build().unwrap_err();
    assert!(matches!(error, BuildError::DuplicatePlugin { name, .. } if name == "Comparable"));

    let opaque = Schedule::builder().add_plugin(Opaque("a")).add_plugin(Opaque("b"));
    assert_mentions(&refusal(opaque), &["`Opaque` is added twice", "is_same", "Plugin::name"]);
    let closure = |name| move |builder: ScheduleBuilder| builder.add(Stage::Update, note(name));
    let closures = Schedule::builder().add_plugin(closure("a")).add_plugin(closure("b"));
    assert_mentions(&refusal(closures), &["is added twice"]);
}

#[test]
fn a_label_covers_the_plugins_inside() {
    let outer = Part("outer", vec![Part("middle", vec![part("inner")])]);
    let builder = Schedule::builder().add_plugin(part("other")).add_plugin(outer);
    let builder = chain(builder, &["inner", "middle", "outer", "other"]);
    assert_eq!(first_frame(builder), ["inner", "middle", "outer", "other"]);
}

#[test]
fn what_two_plugins_share_belongs_to_neither_whichever_came_first() {
    let [left, right] = ["left", "right"].map(|name| Part(name, vec![part("shared")]));
    for inside in [vec![left.clone(), right.clone()], vec![right, left]] {
        let builder = Schedule::builder().add_plugin(Part("game", inside)).add_plugin(part("menu"));
        let builder = chain(builder, &["menu", "game"]).order("game", plugin_named("right"));
        let builder = chain(builder, &["right", "shared", "left"]);
        assert_eq!(first_frame(builder), ["menu", "game", "right", "shared", "left"]);
    }
}

#[test]
fn plugins_may_add_each_other() {
    fn hen(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("hen")).add_plugin(egg)
    }
    fn egg(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("egg")).add_plugin(hen)
    }
    assert_eq!(first_frame(Schedule::builder().add_plugin(hen).order(egg, hen)), ["egg", "hen"]);
}

#[test]
fn a_plugin_is_not_the_string_of_its_name() {
    let ordered = note("mine").after("a").before(plugin_named("b"));
    let builder = Schedule::builder().add_plugin(Part("b", vec![])).add(Stage::Update, ordered);
    assert_eq!(first_frame(builder.add(Stage::Update, note("a"))), ["a", "mine", "b"]);
    let quoted = Schedule::builder().add_plugin(Opaque("a")).order("Opaque", "a");
    assert_mentions(&refusal(quoted), &["`Opaque`", "has another type"]);
}

#[test]
fn a_plugin_must_return_the_builder_that_it_was_given() {
    fn careless(_: ScheduleBuilder) -> ScheduleBuilder {
        Schedule::builder()
    }
    let message = panic_of(|| Schedule::builder().add_plugin(careless));
    assert_mentions(&message, &["`careless` returned a new builder"]);
}

#[cfg(feature = "parallel")]
#[test]
fn schedules_and_worlds_can_cross_threads() {
    fn share<T: Send + Sync>(value: T) -> T {
        value
    }
    let builder = Schedule::builder().add_plugin(Opaque("a")).with_resource(1_u8);
    let mut schedule = std::thread::spawn(|| builder.build().unwrap()).join().unwrap();
    let mut world = share(World::new());
    schedule.run(&mut world).unwrap();
    assert_eq!(*world.fetch::<u8>(), 1);
}
