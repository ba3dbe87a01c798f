//! Checks of the user's own, which a save must pass to replace a world.

use shred::World;

use super::{Load, LoadError, Save};

type Check = dyn Fn(&World, &mut Save) -> Result<(), String> + Send + Sync;

/// A resource.
#[derive(Default)]
struct Checks(Vec<Box<Check>>);

impl Load<'_, false> {
    /// Has every later load [in place](Self::in_place) into this world ask `check` first, as for a save that
    /// goes with something outside the world. It may change the save. With an error the load fails, and says so.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Resource, Clone, serde::Serialize, serde::Deserialize)]
    /// #[turnstile(saved)]
    /// struct MapEdition(u32);
    ///
    /// let mut world = World::new();
    /// world.insert(MapEdition(1));
    /// let old = Save::of(&mut world, [])?;
    ///
    /// world.insert(MapEdition(2));
    /// Load::vet(&mut world, |world, save| match save.resource_mut::<MapEdition>() {
    ///     Some(saved) if saved.0 == world.fetch::<MapEdition>().0 => Ok(()),
    ///     _ => Err("it is of another map".into()),
    /// });
    /// let refusal = Load::in_place(&mut world, []).from_save(old).unwrap_err();
    /// assert!(refusal.to_string().ends_with("it is of another map"));
    /// # Ok::<(), turnstile_ecs::save::SaveError>(())
    /// ```
    pub fn vet(
        world: &mut World,
        check: impl Fn(&World, &mut Save) -> Result<(), String> + Send + Sync + 'static,
    ) {
        world.entry().or_insert_with(Checks::default).0.push(Box::new(check));
    }
}

impl Save {
    pub(super) fn pass_checks(&mut self, world: &World) -> Result<(), LoadError> {
        let Some(checks) = world.try_fetch::<Checks>() else { return Ok(()) };
        let outcome = checks.0.iter().try_for_each(|check| check(world, self));
        outcome.map_err(|cause| LoadError::invalid(None, None, cause))
    }
}
