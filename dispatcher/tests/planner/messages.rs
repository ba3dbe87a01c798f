//! The names in graphs and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use shred::{Read, ReadExpect, System, World, WriteExpect};
use turnstile_dispatcher::{
    DispatcherBuilder, MultiDispatchController, MultiDispatcher,
    internal::{Access, blame, fetching},
};

use crate::support::{assert_mentions, panic_of};

#[derive(Default)]
pub struct Wind;

macro_rules! modules_with_a_tick {
    ($($module:ident: $data:ty),*) => {$(
        mod $module {
            use super::*;

            pub struct Tick;

            impl<'a> System<'a> for Tick {
                type SystemData = $data;

                fn run(&mut self, _: $data) {}
            }
        }
    )*};
}

modules_with_a_tick!(air: ReadExpect<'a, Wind>, sea: WriteExpect<'a, Wind>, land: Read<'a, Wind>);

struct Once;

impl MultiDispatchController<'_> for Once {
    type SystemData = ();

    fn plan(&mut self, (): ()) -> usize {
        1
    }
}

#[test]
fn unnamed_systems_are_told_apart() {
    let builder = DispatcherBuilder::new().in_written_order().with(air::Tick, "", &[]);
    let graph = builder.with(sea::Tick, "mine", &[]).with_thread_local(land::Tick).build().graph();
    assert!(graph.nodes.iter().map(|node| &node.name).eq(["air::Tick", "mine", "land::Tick"]));
}

#[test]
fn a_missing_resource_is_a_panic_that_names_it_and_the_system() {
    let new = DispatcherBuilder::new;
    let builders = [
        new().with(air::Tick, "sail", &[]),
        new().with(sea::Tick, "sail", &[]),
        new().with(land::Tick, "sail", &[]),
        new().with_batch(
            MultiDispatcher::new(Once),
            new().with(air::Tick, "sail", &[]),
            "all",
            &[],
        ),
    ];
    for mut dispatcher in builders.map(DispatcherBuilder::build) {
        let mut world = World::empty();
        dispatcher.setup(&mut world);
        world.remove::<Wind>();
        for message in
            [panic_of(|| dispatcher.dispatch(&world)), panic_of(|| dispatcher.dispatch_seq(&world))]
        {
            assert!(message.starts_with("system `sail` cannot fetch its data"), "{message}");
            assert_mentions(&message, &["world.insert", "Tried to fetch resource of type `Wind`"]);
        }
    }
}

#[test]
fn blame_adds_only_to_a_panic_about_a_fetch() {
    let world = World::empty();
    let blamed = |work: &dyn Fn()| {
        let payload = catch_unwind(AssertUnwindSafe(work)).unwrap_err();
        panic_of(|| blame("sail", &Access::default(), &world, payload))
    };
    assert_mentions(&blamed(&|| drop(fetching(|| world.fetch::<Wind>()))), &["`sail`", "`Wind`"]);
    for text in ["out of cheese", "Tried to fetch resource, but it is already borrowed"] {
        assert_eq!(blamed(&|| panic!("{text}")), text);
    }
}
