//! The view's observers, which are told the net change in what joins see.

use std::{any::TypeId, error::Error, fmt, sync::Arc};

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::HeldPanic;

use super::{
    reaction::ReactionError,
    roster::{Observer, Roster},
    sight::{Difference, Sight},
};
use crate::{
    entity::handle::Entity,
    system::{HasParts, Look, Notice, Topic, custom::Uses},
    world::{
        editor::Editor,
        registry::{Coverage, Linked, Role},
    },
};

/// What the observers of one round do to the view is told in the next. Only a cycle needs so many.
const MOST_ROUNDS: usize = 1000;

/// The observers that failed in an [update of the view](crate::world::WorldOps::update_view). The others
/// have run.
#[non_exhaustive]
pub struct ObserverError {
    /// The name of each, with its first error.
    pub failures: Vec<(String, Box<dyn Error + Send + Sync>)>,
}

impl ObserverError {
    pub(crate) fn into_faults(self) -> impl Iterator<Item = ReactionError> {
        self.failures
            .into_iter()
            .map(|(observer, source)| ReactionError::Failed { observer, source })
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for ObserverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ObserverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines =
            self.failures.iter().map(|(name, cause)| format!("observer `{name}` failed: {cause}"));
        f.write_str(&Vec::from_iter(lines).join("; "))
    }
}

impl Error for ObserverError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.failures.first()?.1)
    }
}

/// The view's observers of one component type.
pub(super) struct Watch {
    component: TypeId,
    sight: Sight,
    of_vanished: Vec<Arc<Observer>>,
    of_appeared: Vec<Arc<Observer>>,
    /// How many of `of_appeared` have been told of what `sight` shows.
    up_to_date: usize,
    /// The children that those have spawned, by parent.
    children: FxHashMap<Entity, Vec<Entity>>,
}

pub(super) fn is_of_view(uses: &Uses) -> bool {
    matches!(uses.topics[..], [Topic::Sight { .. }])
}

/// Why an observer of the view cannot be added, if it could write the simulation.
pub(super) fn refusal(editor: &mut Editor<'_>, name: &str, uses: &Uses) -> Option<String> {
    let subjects = editor.entities().registry.subjects();
    let is_outside = |coverage| matches!(coverage, Coverage::Outside);
    let written = uses.access.written().find(|(id, _)| {
        let subject =
            subjects.iter().find(|it| it.id == *id).cloned().or_else(|| Linked::subject_of(id));
        !subject.is_some_and(|it| is_outside(it.facts.coverage))
    });
    let sent = uses.sends.iter().map(|it| it.1).find(|&event| {
        let subject =
            subjects.iter().find(|it| matches!(it.role, Role::Event(_)) && it.rust_name == event);
        !subject.is_some_and(|it| is_outside(it.facts.coverage))
    });
    let problem = match written.map(|it| it.1.name().to_string()).or(sent.map(short_name)) {
        _ if uses.may_spawn => "`Commands` can. Take `ViewCommands`".into(),
        Some(data) => format!(
            "it writes `{data}`. If no later frame depends on that, first declare it as \
             `outside_simulation`, or insert it if it is a non-`Send` resource"
        ),
        None => return None,
    };
    Some(format!(
        "`{name}` cannot be added: the view must not change the simulation, and {problem}"
    ))
}

pub(super) fn enlist(
    editor: &mut Editor<'_>,
    (component, has_appeared, look): (TypeId, bool, Look),
    observer: Arc<Observer>,
) {
    let watches = &mut Roster::of(editor).watches;
    let position = watches.iter().position(|it| it.component == component).unwrap_or_else(|| {
        let (of_vanished, of_appeared, up_to_date, children) = Default::default();
        let sight = Sight::new(look);
        watches.push(Watch { component, sight, of_vanished, of_appeared, up_to_date, children });
        watches.len() - 1
    });
    let Watch { of_vanished, of_appeared, .. } = &mut watches[position];
    if has_appeared { of_appeared } else { of_vanished }.push(observer);
}

/// `set_read_only` closes the ways in which a shared reference can change the simulation.
pub(crate) fn update_view(
    editor: &mut Editor<'_>,
    set_read_only: fn(&mut Editor<'_>, bool),
) -> Result<(), ObserverError> {
    if editor.existing::<Roster>().is_none_or(|roster| roster.watches.is_empty()) {
        return Ok(());
    }
    // Nothing that the view does can add an observer meanwhile.
    let mut watches = std::mem::take(&mut Roster::of(editor).watches);
    let (failed, panic) = Default::default();
    let mut update = Update { editor, set_read_only, failed, panic };
    let mut outer = HeldPanic::default();
    outer.catch(|| update.run(&mut watches));
    let Update { editor, failed, mut panic, .. } = update;
    Roster::of(editor).watches = watches;
    panic.absorb(outer);
    panic.resume();
    let failures = Vec::from_iter(failed.into_iter().map(|(it, cause)| (it.name.clone(), cause)));
    if failures.is_empty() { Ok(()) } else { Err(ObserverError { failures }) }
}

struct Update<'a, 'w> {
    editor: &'a mut Editor<'w>,
    set_read_only: fn(&mut Editor<'_>, bool),
    failed: Vec<(Arc<Observer>, Box<dyn Error + Send + Sync>)>,
    panic: HeldPanic,
}

impl Update<'_, '_> {
    fn run(&mut self, watches: &mut [Watch]) {
        for round in 1.. {
            let losses = self.editor.settle_ledger(&mut self.panic);
            // All look before any is told, so that each sees the same world.
            let mut news = Vec::new();
            for (position, watch) in watches.iter_mut().enumerate() {
                let difference = watch.sight.catch_up(self.editor, &losses);
                let is_quiet = difference.vanished.is_empty() && difference.appeared.is_empty();
                if !is_quiet || watch.up_to_date < watch.of_appeared.len() {
                    news.push((position, difference));
                }
            }
            if news.is_empty() {
                return;
            }
            self.tell_all(watches, &news);
            if round == MOST_ROUNDS {
                let cause = "the view's observers kept causing calls of one another. Have one of them \
                    check whether its change has been made already";
                let involved = news.iter().map(|it| &watches[it.0]);
                let observers =
                    involved.flat_map(|it| it.of_vanished.iter().chain(&it.of_appeared));
                return observers.for_each(|observer| self.fail(observer, cause.into()));
            }
        }
    }

    fn tell_all(&mut self, watches: &mut [Watch], news: &[(usize, Difference)]) {
        self.editor.meet_outstanding(&mut self.panic);
        let was_read_only = self.editor.entities().is_read_only;
        (self.set_read_only)(self.editor, true);
        self.editor.entities().registry.is_view_at_work = true;
        for (position, Difference { vanished, .. }) in news {
            let Watch { of_vanished, children, .. } = &mut watches[*position];
            of_vanished.iter().for_each(|observer| self.tell(observer, vanished, None));
            for parent in vanished {
                for child in children.remove(parent).unwrap_or_default() {
                    // It may have gone with its parent.
                    self.panic.catch(|| self.editor.delete(&[child]).conclude());
                }
            }
        }
        for (position, Difference { appeared, .. }) in news {
            let Watch { sight, of_appeared, up_to_date, children, .. } = &mut watches[*position];
            let (old, new) = of_appeared.split_at(std::mem::replace(up_to_date, of_appeared.len()));
            old.iter().for_each(|observer| self.tell(observer, appeared, Some(children)));
            for observer in new {
                self.tell(observer, &Vec::from_iter(sight.shown()), Some(children));
            }
        }
        self.editor.meet_outstanding(&mut self.panic);
        self.editor.entities().registry.is_view_at_work = false;
        (self.set_read_only)(self.editor, was_read_only);
    }

    /// Notes the view's children that it gives each entity, if there is a place for them.
    fn tell(
        &mut self,
        observer: &Arc<Observer>,
        entities: &[Entity],
        mut children: Option<&mut FxHashMap<Entity, Vec<Entity>>>,
    ) {
        // A restore may have taken away a resource that it reads.
        if entities.is_empty() || self.panic.catch(|| observer.init(self.editor.world())).is_none()
        {
            return;
        }
        let mut body = observer.lock();
        for &entity in entities {
            let mut notice = Notice { entity, origin: entity, payload: None, is_stopped: false };
            let world = self.editor.world();
            if let Some(cause) =
                observer.call_only(&mut **body, world, Some(&mut notice), &mut self.panic)
            {
                self.fail(observer, cause);
            }
            if !body.has_pending() {
                continue;
            }
            let older = children.is_some().then(|| self.view_children(entity));
            <dyn HasParts>::apply_all(&mut **body, self.editor.world(), &mut self.panic);
            if let Some((older, children)) = older.zip(children.as_deref_mut()) {
                let mut new = self.view_children(entity);
                new.retain(|child| older.binary_search(child).is_err());
                if !new.is_empty() {
                    children.entry(entity).or_default().append(&mut new);
                }
            }
        }
    }

    /// In ascending order.
    fn view_children(&mut self, parent: Entity) -> Vec<Entity> {
        let mut links = Vec::new();
        if self.editor.entities().is_alive(parent) {
            self.editor.list_dependants(&[parent], &mut links);
        }
        let mut children =
            Vec::from_iter(links.into_iter().map(|link| link[0]).filter(|it| it.is_view()));
        children.sort_unstable();
        children
    }

    fn fail(&mut self, observer: &Arc<Observer>, cause: Box<dyn Error + Send + Sync>) {
        if !self.failed.iter().any(|(known, _)| Arc::ptr_eq(known, observer)) {
            self.failed.push((observer.clone(), cause));
        }
    }
}
