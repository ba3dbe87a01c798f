//! Programs that must not compile, each with the error that must stop it.

/// One storage twice in a join:
/// ```compile_fail,E0499
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     (&mut hp, &mut hp).join().count();
/// }
/// ```
///
/// A bad parameter in a chain, which is an unmet bound and not a missing method:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// fn good(_: Read<u32>) {}
/// fn bad(_: u32) {}
/// let _ = (good, bad).chain();
/// ```
///
/// The same in `in_order`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// fn good(_: Read<u32>) {}
/// fn bad(_: u32) {}
/// let _ = (good, bad).in_order();
/// ```
///
/// A handle that a derived mapping cannot reach:
/// ```compile_fail,E0080
/// # use turnstile_ecs::prelude::*;
/// struct Aim(Entity);
/// #[derive(MapEntities)]
/// struct Turret(Vec<Aim>);
/// Turret(Vec::new()).map_entities(&mut |it| it);
/// ```
///
/// A lookup during a join:
/// ```compile_fail,E0502
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entity: Entity) {
///     for mine in (&mut hp).join() {
///         mine.0 += hp.get(entity).unwrap().0;
///     }
/// }
/// ```
///
/// Two lookups:
/// ```compile_fail,E0499
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entity: Entity) {
///     std::mem::swap(hp.get_mut(entity).unwrap(), hp.get_mut(entity).unwrap());
/// }
/// ```
///
/// Two lookups in a lending join:
/// ```compile_fail,E0499
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entities: Entities, entity: Entity) {
///     let mut join = (&mut hp).lend_join();
///     let first = join.get(entity, &entities).unwrap();
///     std::mem::swap(first, join.get(entity, &entities).unwrap());
/// }
/// ```
///
/// An item that is kept from a lending join:
/// ```compile_fail,E0521
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     let mut kept = Vec::new();
///     (&mut hp).lend_join().for_each(|item| kept.push(item));
/// }
/// ```
///
/// A removal while several components are out:
/// ```compile_fail,E0499
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entity: Entity) {
///     let [only] = hp.get_many_mut([entity]).unwrap();
///     hp.remove(entity);
///     only.0 = 1;
/// }
/// ```
///
/// A restricted item and another entity, which may be the same:
/// ```compile_fail,E0499
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entity: Entity) {
///     (&mut hp.restrict_mut()).lend_join().for_each(|mut item| {
///         let mine = item.get_mut();
///         std::mem::swap(mine, item.get_other_mut(entity).unwrap());
///     });
/// }
/// ```
///
/// Another entity, from restricted items that can be alive together:
/// ```compile_fail,E0599
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>, entity: Entity) {
///     for item in (&mut hp.restrict_mut()).join() {
///         item.get_other(entity);
///     }
/// }
/// ```
///
/// Guards that all write to one event channel:
/// ```compile_fail,E0599
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(DerefFlaggedStorage)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     (&mut hp,).join().count();
/// }
/// ```
///
/// A guard that outlives its system's turn:
/// ```compile_fail,E0521
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// let mut kept = None;
/// World::new().run(|hp: WriteStorage<Hp>| kept = Some(hp));
/// ```
struct TwoWaysToOneComponent;

/// A subtype may have a storage impl of its own, so its mask says nothing about the supertype's rows.
///
/// A mask under another type of value:
/// ```compile_fail,E0308
/// # use turnstile_storages::{Masked, UnprotectedStorage};
/// # type General = for<'a> fn(&'a u8);
/// # type Special = fn(&'static u8);
/// fn coerce<S>(rows: Masked<General, S>) -> Masked<Special, S>
/// where
///     S: UnprotectedStorage<General> + UnprotectedStorage<Special>,
/// {
///     rows
/// }
/// ```
///
/// A mask over another type of storage:
/// ```compile_fail,E0308
/// # use turnstile_storages::{Masked, NullStorage, UnprotectedStorage};
/// # type General = NullStorage<for<'a> fn(&'a u8)>;
/// # type Special = NullStorage<fn(&'static u8)>;
/// fn coerce<T>(rows: Masked<T, General>) -> Masked<T, Special>
/// where
///     General: UnprotectedStorage<T>,
///     Special: UnprotectedStorage<T>,
/// {
///     rows
/// }
/// ```
///
/// A restricted storage of another component:
/// ```compile_fail,E0308
/// # use turnstile_ecs::specs::RestrictedStorage;
/// # type General = for<'a> fn(&'a u8);
/// # type Special = fn(&'static u8);
/// fn coerce<S>(rows: RestrictedStorage<General, S>) -> RestrictedStorage<Special, S> {
///     rows
/// }
/// ```
struct Subtyping;

/// A flagged storage, whose channel all the threads would write:
/// ```compile_fail,E0599
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(FlaggedStorage)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     (&mut hp,).par_join().count();
/// }
/// ```
///
/// The same, restricted:
/// ```compile_fail,E0599
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(FlaggedStorage)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     (&mut hp.restrict_mut(),).par_join().count();
/// }
/// ```
///
/// The same, by sending the items of a sequential join away:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(FlaggedStorage)] struct Hp(u32);
/// fn system(mut hp: WriteStorage<Hp>) {
///     let mut view = hp.restrict_mut();
///     let mut item = (&mut view).join().next().unwrap();
///     std::thread::scope(|scope| drop(scope.spawn(move || item.get_mut().0 = 1)));
/// }
/// ```
///
/// A component that is not `Send`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// #[storage(PagedStorage)]
/// struct Shared(std::rc::Rc<u32>);
/// ```
///
/// A ticket for a resource that is not `Send`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// fn draw(shared: SharedWorld) {
///     shared.ticket::<Read<std::rc::Rc<u32>>>();
/// }
/// ```
///
/// A command that is not `Send`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// fn system(mut commands: Commands, local: std::rc::Rc<u32>) {
///     commands.run(move |_| drop(local));
/// }
/// ```
///
/// A scheduled closure that is not `Send`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// let local = std::rc::Rc::new(0);
/// Schedule::builder().add(Stage::Update, move || drop(local.clone()));
/// ```
///
/// A dispatcher, which may hold thread-local systems:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// let dispatcher = DispatcherBuilder::new().build();
/// std::thread::spawn(move || drop(dispatcher));
/// ```
#[cfg(feature = "parallel")]
struct AcrossThreads;

/// A component in place of its storage:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// fn heal(hp: &mut Hp) {}
/// Schedule::builder().add(Stage::Update, heal);
/// ```
///
/// A resource that has no default:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// struct Level;
/// World::new().run(|level: Read<Level>| ());
/// ```
///
/// A result that nobody would look at:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// Schedule::builder().add(Stage::Update, || 5);
/// ```
///
/// The changes of a component that is not watched:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// World::new().run(|changed: Changed<Hp>| ());
/// ```
///
/// A group of a storage that cannot be packed:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(DenseVecStorage)] struct Hp(u32);
/// # #[derive(Component)] struct Position(f32);
/// fn system(group: Group<(Hp, Position)>) {}
/// ```
struct NotASystem;

/// serde's own traits on a type that holds a handle, where the error names `Portable`:
/// ```compile_fail,E0277
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// #[turnstile(saved)]
/// struct Follows(Option<Entity>);
/// ```
struct HandleThroughSerde;
