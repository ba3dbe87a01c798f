//! What a crate adds to a schedule in one call.

use std::{
    any::{Any, type_name},
    borrow::Cow,
};

use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::short_name};

use super::{IntoLabel, Label, ScheduleBuilder, label::Key};

/// Systems, stages, orders and setup that [`add_plugin`](ScheduleBuilder::add_plugin) adds in one
/// call. A function from a builder to a builder is one too.
///
/// A plugin is a label for its systems in every stage, and for those of the plugins that it alone adds.
///
/// It must not derive `Label` too. What two plugins both add belongs to neither. Ordered against a
/// plugin inside it, a plugin stands for the rest of itself.
///
/// Two are the same plugin if their types and [names](Self::name) are the same. Adding one again does
/// nothing if it has no data, or if [`is_same`](Self::is_same) says so. Otherwise `build` refuses the
/// schedule, so that no settings are lost.
///
/// Plugins and orders are resolved in `build`, and a frame runs as if their systems had been added by
/// hand. The lines that an error suggests agree with each other and with the declared orders, so all can
/// be pasted. They write a plugin without data as its bare name. If yours is not a unit struct, write
/// [`plugin_named`] there.
///
/// ```
/// use turnstile_ecs::prelude::*;
///
/// struct Clock;
///
/// impl Plugin for Clock {
///     fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
///         builder.with_resource(100_u32).add(Stage::First, |mut tick: Write<u32>| *tick += 1)
///     }
/// }
///
/// let mut world = World::new();
/// Schedule::builder().add_plugin(Clock).add_plugin(Clock).build()?.run(&mut world)?;
/// assert_eq!(*world.fetch::<u32>(), 101);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```rust
/// use turnstile_ecs::{Plugin, ScheduleBuilder, prelude::*};
///
/// #[derive(Component)]
/// struct Height(i32);
///
/// #[derive(Clone)]
/// struct Gravity(i32);
///
/// fn fall(gravity: ReadExpect<Gravity>, mut heights: WriteStorage<Height>) {
///     (&mut heights).join().for_each(|height| height.0 -= gravity.0);
/// }
///
/// struct Physics;
///
/// impl Plugin for Physics {
///     fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
///         builder.with_resource(Gravity(10)).add(Stage::Update, fall)
///     }
/// }
///
/// fn listen(heights: ReadStorage<Height>, mut thuds: Write<usize>) {
///     *thuds += heights.join().filter(|height| height.0 == 0).count();
/// }
///
/// fn audio(builder: ScheduleBuilder) -> ScheduleBuilder {
///     builder.add(Stage::Update, listen)
/// }
///
/// let game = || Schedule::builder().add_plugin(Physics).add_plugin(audio);
/// assert_eq!(
///     game().build().unwrap_err().to_string(),
///     "`fall` and `listen` conflict on `Height`, and nothing says which goes first. \
///      Order their plugins, by adding `.order(Physics, audio)` to the builder"
/// );
///
/// let mut world = World::new();
/// world.spawn(Height(10));
/// game().order(Physics, audio).build().unwrap().run(&mut world).unwrap();
/// assert_eq!(*world.fetch::<usize>(), 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plugin",
    note = "implement `Plugin`, or pass a `fn(ScheduleBuilder) -> ScheduleBuilder`; a system goes to `add`"
)]
pub trait Plugin: MaybeSend + MaybeSync + 'static {
    /// Adds the plugin's parts to `builder`, and returns that.
    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder;

    /// What messages and [`plugin_named`] call it: by default its type's name, without modules.
    /// Values of one type that have different names are different plugins.
    fn name(&self) -> Cow<'static, str> {
        short_name(type_name::<Self>()).into()
    }

    /// Whether `other`, of the same name, has the same settings, so that adding both is adding one.
    /// If not, a schedule with both is refused. By default only a type without data says yes.
    fn is_same(&self, _other: &Self) -> bool {
        size_of_val(self) == 0
    }
}

impl<F: Fn(ScheduleBuilder) -> ScheduleBuilder + MaybeSend + MaybeSync + 'static> Plugin for F {
    fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        self(builder)
    }
}

pub struct IsPlugin;

#[diagnostic::do_not_recommend]
impl<P: Plugin> IntoLabel<IsPlugin> for P {
    fn into_key(self) -> Key {
        Key::of::<P>(self.name())
    }
}

/// The label of the plugin with this [name](Plugin::name), for one that has settings, is private, or
/// lies in a crate that yours does not depend on.
///
/// ```rust
/// use turnstile_ecs::{ScheduleBuilder, if_present, plugin_named, prelude::*};
///
/// fn follow() {}
///
/// fn camera(builder: ScheduleBuilder) -> ScheduleBuilder {
///     builder.add(Stage::Update, follow).order(if_present(plugin_named("Physics")), camera)
/// }
///
/// assert!(Schedule::builder().add_plugin(camera).build().is_ok());
/// ```
pub fn plugin_named(name: impl Into<Cow<'static, str>>) -> impl Label + Clone {
    Named(name.into())
}

/// A type of its own, since a plugin `physics` may well use the label "physics" for a part of itself.
#[derive(Clone)]
struct Named(Cow<'static, str>);

impl Label for Named {
    fn name(&self) -> Cow<'static, str> {
        self.0.clone()
    }
}

/// A plugin that is kept to be compared with its namesakes.
pub(super) trait AnyPlugin: Any + MaybeSend + MaybeSync {
    fn is_same_as(&self, other: &dyn AnyPlugin) -> bool;
}

impl<P: Plugin> AnyPlugin for P {
    fn is_same_as(&self, other: &dyn AnyPlugin) -> bool {
        (other as &dyn Any).downcast_ref().is_some_and(|other| self.is_same(other))
    }
}
