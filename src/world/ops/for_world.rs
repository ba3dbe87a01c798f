//! Passes each method of [`WorldOps`] on to the module whose job it is.

use std::{any::Any, sync::Arc};

use shred::{Resource, SystemData, World};
use turnstile_dispatcher::MaybeSend;
use turnstile_storages::internal::MAX_INDICES;

use super::WorldOps;
use crate::{
    entity::{
        error::{RelationError, WrongGeneration},
        fetch_entities,
        handle::Entity,
    },
    event::{
        Event, Events,
        observe::{self, Edge, ObserverError, States},
    },
    relation::{
        ReadLinks, Relation, WriteLinks,
        prefab::{CloneError, Extent},
    },
    storage::{AccessMutReturn, Component, Declaration},
    system::{
        Outcome, ReadOnlyFn, SystemFn,
        non_send::{self, NonSend, NonSendMut},
    },
    world::{
        ComponentRef, ReadOnlyGuard, Source, WorldReport,
        declare::{self, AsEvent, AsLocal, AsRelation, AsResource},
        edit::{Bundle, Spawner},
        editor::Editor,
        inspect, one_component,
        read_only::set_read_only,
    },
};
#[cfg(feature = "save")]
use crate::{
    reflect::{self, ReflectError, Reflection},
    save::portable::Value,
};

impl WorldOps for World {
    #[inline]
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        Editor::new(self).spawn(bundle.into_parts())
    }

    fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> Vec<Entity> {
        let bundles = bundles.into_iter();
        let mut spawned = Vec::with_capacity(bundles.size_hint().0.min(MAX_INDICES));
        Editor::new(self)
            .spawn_each(None, bundles.map(Bundle::into_parts), |entity| spawned.push(entity));
        spawned
    }

    #[inline]
    fn spawner(&mut self) -> Spawner<'_> {
        Spawner(Editor::new(self))
    }

    #[inline]
    fn insert_bundle(
        &mut self,
        entity: Entity,
        bundle: impl Bundle,
    ) -> Result<(), WrongGeneration> {
        Editor::new(self).insert(entity, bundle.into_parts())
    }

    #[inline]
    fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        Editor::new(self).remove(entity).ok()?.map(B::from_parts)
    }

    #[track_caller]
    fn component<T: Component>(&self, entity: Entity) -> Option<ComponentRef<'_, T>> {
        one_component::read(self, entity)
    }

    fn component_mut<T: Component>(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, T>> {
        one_component::write::<T>(self, entity)
    }

    #[track_caller]
    fn run<Marker, F: SystemFn<Marker>>(&mut self, system: F) -> F::Output {
        let output = crate::system::run_once(system, self);
        observe::raise(observe::react(&mut Editor::new(self), |_| ()));
        output
    }

    #[track_caller]
    fn run_read_only<Marker, F: ReadOnlyFn<Marker>>(&mut self, system: F) -> F::Output {
        ReadOnlyGuard::new(self).0.run(system)
    }

    fn try_delete(&mut self, entity: Entity) -> Result<(), RelationError> {
        Editor::new(self).try_delete(entity).map_err(|error| error.with_names(self))
    }

    fn delete_without_cascade(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration> {
        Editor::new(self).delete_without_cascade(entities)
    }

    fn unload(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration> {
        Editor::new(self).unload(entities)
    }

    fn put_back<R>(&mut self, work: impl FnOnce(&mut World) -> R) -> R {
        Editor::new(self).put_back(|editor| work(editor.world()))
    }

    fn receive<R>(&mut self, source: &Source, work: impl FnOnce(&mut World) -> R) -> R {
        Editor::new(self).receive(source, |editor| work(editor.world()))
    }

    fn receive_resource<R: Resource>(&mut self, value: R) {
        observe::receive_resource(&mut Editor::new(self), value);
    }

    fn declare<T: Component>(&mut self, add: impl FnOnce(Declaration<T>) -> Declaration<T>) {
        Editor::new(self).declare(add);
    }

    fn declare_resource<T: Resource>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsResource>) -> Declaration<T, AsResource>,
    ) {
        declare::declare_resource(self, add);
    }

    fn declare_event<T: Event>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsEvent>) -> Declaration<T, AsEvent>,
    ) {
        declare::declare_event(self, add);
    }

    fn declare_local<T: 'static>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsLocal>) -> Declaration<T, AsLocal>,
    ) {
        declare::declare_local(self, add);
    }

    fn declare_relation<T: Relation>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsRelation>) -> Declaration<T, AsRelation>,
    ) {
        // `add` may rely on the name that `ChildOf` has.
        declare::declare_built_ins(self);
        declare::declare_relation(self, add);
    }

    fn attached<X: Any + Send + Sync>(
        &self,
    ) -> impl Iterator<Item = (Option<&'static str>, Arc<X>)> + use<X> {
        declare::meet_resources(self);
        let subjects = fetch_entities(self).registry.subjects();
        (0..subjects.len()).filter_map(move |position| {
            let facts = &subjects[position].facts;
            let value = facts.extras.iter().find(|extra| extra.is::<X>())?;
            Some((facts.stable_name, value.clone().downcast().ok()?))
        })
    }

    #[inline]
    #[track_caller]
    fn links<R: Relation>(&self) -> ReadLinks<'_, R> {
        SystemData::fetch(self)
    }

    fn links_mut<R: Relation>(&mut self) -> WriteLinks<'_, R> {
        Editor::new(self).table::<R>();
        SystemData::fetch(self)
    }

    #[inline]
    fn link<R: Relation>(
        &mut self,
        source: Entity,
        data: R,
        target: Entity,
    ) -> Result<Option<R>, RelationError> {
        let mut editor = Editor::new(self);
        let (table, entities) = editor.table();
        table
            .link_if_alive(entities, [source, target], data)
            .map_err(|error| error.with_names(editor.world()))
    }

    fn set_dormant(&mut self, entity: Entity, is_dormant: bool) -> Result<(), WrongGeneration> {
        Editor::new(self).set_dormant(entity, is_dormant)
    }

    fn move_components(&mut self, from: Entity, onto: Entity) -> Result<(), WrongGeneration> {
        Editor::new(self).move_components([from, onto])
    }

    fn redirect(&mut self, from: Entity, to: Entity, holders: &[Entity]) {
        Editor::new(self).redirect([from, to], holders);
    }

    fn clone_entity(&mut self, entity: Entity) -> Result<Entity, CloneError> {
        Ok(Editor::new(self).instantiate((entity, Extent::Entity), None, [()].into_iter())?[0])
    }

    fn instantiate(
        &mut self,
        template: Entity,
        overrides: impl Bundle,
    ) -> Result<Entity, CloneError> {
        Ok(self.instantiate_batch(template, [overrides])?[0])
    }

    fn instantiate_batch(
        &mut self,
        template: Entity,
        overrides: impl IntoIterator<Item: Bundle>,
    ) -> Result<Vec<Entity>, CloneError> {
        let overrides = overrides.into_iter().map(Bundle::into_parts);
        Editor::new(self).instantiate((template, Extent::Tree), None, overrides)
    }

    #[track_caller]
    fn observe<Marker: 'static, F>(&mut self, observer: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static,
    {
        observe::observe(self, observer);
    }

    fn update_view(&mut self) -> Result<(), ObserverError> {
        observe::update_view(&mut Editor::new(self), set_read_only)
    }

    fn trigger(&mut self, entity: Entity, event: impl Event) {
        observe::trigger(&mut Editor::new(self), entity, Vec::new(), event);
    }

    fn bubble<R: Relation>(&mut self, entity: Entity, event: impl Event) {
        observe::bubble::<R>(&mut Editor::new(self), entity, event);
    }

    fn set_state(&mut self, state: impl States) {
        observe::set_state(&mut Editor::new(self), state);
    }

    #[track_caller]
    fn on_enter<Marker: 'static, F>(&mut self, state: impl States, system: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static,
    {
        observe::on_transition(self, Edge::Enter, state, system);
    }

    #[track_caller]
    fn on_exit<Marker: 'static, F>(&mut self, state: impl States, system: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static,
    {
        observe::on_transition(self, Edge::Exit, state, system);
    }

    fn send_event<E: Event>(&mut self, event: E) {
        Events::of(self).send(event);
    }

    fn insert_non_send<T: 'static>(&mut self, resource: T) {
        non_send::insert(self, resource);
    }

    #[track_caller]
    fn remove_non_send<T: 'static>(&mut self) -> Option<T> {
        non_send::remove(self)
    }

    #[track_caller]
    fn non_send<T: 'static>(&self) -> NonSend<'_, T> {
        NonSend::of(self)
    }

    #[track_caller]
    fn non_send_mut<T: 'static>(&self) -> NonSendMut<'_, T> {
        NonSendMut::of(self)
    }

    #[cfg(feature = "save")]
    fn checksum(&mut self) -> u64 {
        declare::checksum(self)
    }

    #[cfg(feature = "save")]
    fn reflect(&self) -> Reflection<'_> {
        Reflection::of_whole(self)
    }

    #[cfg(feature = "save")]
    fn define_component(
        &mut self,
        name: &str,
        template: impl Into<Value>,
    ) -> Result<(), ReflectError> {
        reflect::define(self, name, template.into())
    }

    #[cfg(feature = "save")]
    fn insert_by_name(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), ReflectError> {
        reflect::insert(self, entity, name, value.into())
    }

    #[cfg(feature = "save")]
    fn remove_by_name(&mut self, entity: Entity, name: &str) -> Result<bool, ReflectError> {
        reflect::remove(self, entity, name)
    }

    #[cfg(feature = "save")]
    fn send_by_name(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ReflectError> {
        reflect::receive(self, reflect::TypeRole::Event, name, value.into())
    }

    #[cfg(feature = "save")]
    fn receive_by_name(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ReflectError> {
        reflect::receive(self, reflect::TypeRole::Resource, name, value.into())
    }

    fn has_pending_work(&mut self) -> bool {
        crate::world::ext::has_pending_work(self)
    }

    fn disable_hooks(&mut self) {
        crate::world::declare::disable_hooks(self);
    }

    fn inspect(&self) -> WorldReport {
        inspect::report(self)
    }

    fn components_of(&self, entity: Entity) -> Result<Vec<String>, WrongGeneration> {
        inspect::components_of(self, entity)
    }
}
