//! What an error proposes compiles, and mends it.

use turnstile_ecs::{plugin_named, prelude::*};

use crate::{
    Log, first_frame,
    identity::{Part, part},
    note, refusal,
    support::*,
};

fn input(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Update, note("input"))
}

#[test]
fn a_function_goes_by_itself_and_a_plugin_with_settings_by_name() {
    let both = || Schedule::builder().add_plugin(input).add_plugin(part("net"));
    let mended = pasted!(both(), both(), .order(input, plugin_named("net")));
    assert_eq!(first_frame(mended), ["input", "net"]);
}

#[test]
fn the_outermost_plugins_are_named() {
    fn engine(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add_plugin(part("private"))
    }
    let both = || Schedule::builder().add_plugin(engine).add_plugin(input);
    assert_eq!(first_frame(pasted!(both(), both(), .order(engine, input))), ["private", "input"]);
}

#[test]
fn a_plugin_can_conflict_with_a_part_of_itself() {
    fn engine(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add_plugin(input).add(Stage::Update, note("engine"))
    }
    let both = || Schedule::builder().add_plugin(engine);
    let mended = pasted!(both(), both(), .order(plugin_named("input"), engine));
    assert_eq!(first_frame(mended), ["input", "engine"]);
}

#[test]
fn namesakes_are_told_apart() {
    macro_rules! crates {
        ($($name:ident)*) => {$(
            mod $name {
                use turnstile_ecs::{Plugin, ScheduleBuilder, schedule::Stage};

                use crate::note;

                pub struct Main;

                impl Plugin for Main {
                    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
                        builder.add(Stage::Update, note(stringify!($name)))
                    }
                }
            }
        )*};
    }
    crates!(red blue);
    let both = || Schedule::builder().add_plugin(red::Main).add_plugin(blue::Main);
    let message = refusal(both());
    let names: Vec<_> = message.split('"').skip(1).step_by(2).map(str::to_owned).collect();
    let [red, blue] = <[_; 2]>::try_from(names).unwrap().map(plugin_named);
    assert_eq!(first_frame(both().order(blue, red)), ["blue", "red"]);
}

#[test]
fn the_proposed_order_follows_those_that_are_declared() {
    fn late(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("late")).add(Stage::Last, note("reply").after("call"))
    }
    fn early(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("early")).add(Stage::Last, note("call"))
    }
    let both = || Schedule::builder().add_plugin(late).add_plugin(early);
    let mended = pasted!(both(), both(), .order(early, late));
    assert_eq!(first_frame(mended), ["early", "late", "call", "reply"]);
}

#[test]
fn plugins_that_interleave_are_allowed_their_conflict() {
    fn bread(builder: ScheduleBuilder) -> ScheduleBuilder {
        let slices = (note("top").before("ham"), note("bottom").after("ham"));
        builder.add(Stage::First, slices).add(Stage::Update, note("plate"))
    }
    fn ham(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::First, note("ham")).add(Stage::Update, note("fork"))
    }
    let both = || Schedule::builder().add_plugin(bread).add_plugin(ham);
    let mended = pasted!(both(), both(), .allow_conflicts(bread, ham));
    assert_eq!(first_frame(mended), ["top", "ham", "bottom", "plate", "fork"]);
}

#[test]
fn all_the_lines_of_one_error_can_be_pasted_together() {
    // `c` goes before `a` in another stage, so the order of writing would close a circle.
    struct Linked(Part);
    impl Plugin for Linked {
        fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
            let last = match self.0.0 {
                "a" => (|| {}).label("reply").after("call"),
                "c" => (|| {}).label("call"),
                _ => (|| {}).label("idle"),
            };
            self.0.build(builder).add(Stage::Last, last)
        }

        fn name(&self) -> std::borrow::Cow<'static, str> {
            self.0.name()
        }
    }
    let all = || {
        let plugins = ["a", "b", "c"].map(|name| Linked(part(name)));
        plugins.into_iter().fold(Schedule::builder(), ScheduleBuilder::add_plugin)
    };
    let paste = |builder: ScheduleBuilder, line: &str| {
        assert_mentions(line, &["`.order("]);
        let mut names = line.split('"').skip(1).step_by(2).map(|it| plugin_named(it.to_owned()));
        builder.order(names.next().unwrap(), names.next().unwrap())
    };
    assert_eq!(first_frame(refusal(all()).lines().fold(all(), paste)), ["c", "a", "b"]);
}

#[test]
fn a_system_of_the_users_own_is_ordered_against_the_plugin() {
    fn mine(mut log: Write<Log>) {
        log.push("mine");
    }
    let builder = || Schedule::builder().add_plugin(input);
    let message = refusal(builder().add(Stage::Update, mine));
    assert_mentions(&message, &["add `.after(input)` to `mine`"]);
    assert_eq!(first_frame(builder().add(Stage::Update, mine.after(input))), ["input", "mine"]);
}

#[test]
fn a_conflict_within_one_plugin_is_left_to_its_author() {
    let faulty = |builder: ScheduleBuilder| builder.add(Stage::Update, (note("a"), note("b")));
    assert_mentions(&refusal(Schedule::builder().add_plugin(faulty)), &["Call `.in_order()`"]);
}
