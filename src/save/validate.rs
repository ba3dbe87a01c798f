//! What must hold of a save that has been read, so that applying it cannot go wrong halfway.

use rustc_hash::FxHashSet;
use turnstile_storages::internal::MAX_INDICES;

use super::{LoadError, Save, contents::Section};
use crate::{
    entity::handle::Entity,
    save::portable::HandleText,
    world::registry::saved::{LinkEnds, Shape},
};

/// No game counts this far, and from here none can count to an overflow.
const HIGHEST_COUNT: u64 = 1 << 62;

/// Whom it concerns, and what is wrong.
type Flaw = (Option<Entity>, String);

/// Checks that entities which come in ascending order can all be alive at once.
pub(super) fn check_handles(handles: &[Entity]) -> Result<(), LoadError> {
    let refuse = |entity, cause: String| Err(LoadError::invalid(Some(entity), None, cause));
    let is_impossible =
        |it: &&Entity| it.id() as usize >= MAX_INDICES || !it.generation().is_alive();
    if let Some(&entity) = handles.iter().find(is_impossible) {
        return refuse(
            entity,
            format!("an index is below {MAX_INDICES}, and a generation above 0"),
        );
    }
    match handles.windows(2).find(|pair| pair[0].id() == pair[1].id()) {
        Some(pair) => {
            refuse(pair[1], format!("its index comes twice: also as {}", HandleText(pair[0])))
        }
        None => Ok(()),
    }
}

impl Save {
    /// The layout has seen to it that the living, and the dead, pass [`check_handles`].
    pub(super) fn validated(mut self) -> Result<Self, LoadError> {
        let refuse = |entity, cause| Err(LoadError::invalid(entity, None, cause));
        self.sort_sections();
        if let Some(&entity) = self.entities.iter().find(|it| it.is_view()) {
            return refuse(
                Some(entity),
                "its generation is one of the view's. Give it a lower one",
            );
        }
        let mut living = self.entities.iter().peekable();
        for &dead in &self.dead {
            while living.next_if(|it| it.id() < dead.id()).is_some() {}
            // A later generation is what someone adds by hand.
            if let Some(&entity) = living.next_if(|it| it.id() == dead.id() && **it <= dead) {
                return refuse(
                    Some(entity),
                    "`dead` has its index too. Give it a higher generation",
                );
            }
        }
        if self.dormant.end() > self.entities.len() {
            return refuse(None, "an entity that it lacks is dormant");
        }
        if self.progress.as_ref().is_some_and(|progress| progress.frames > HIGHEST_COUNT) {
            return refuse(None, "the count of frames is too high");
        }
        if let Some(pair) = self.sections.windows(2).find(|it| it[0].subject.id == it[1].subject.id)
        {
            return Err(LoadError::invalid(None, Some(pair[0].describe()), "it comes twice"));
        }
        for section in &self.sections {
            let name =
                |(entity, cause)| LoadError::invalid(entity, Some(section.describe()), cause);
            self.check_section(section).map_err(name)?;
        }
        Ok(self)
    }

    fn check_section(&self, section: &Section) -> Result<(), Flaw> {
        match &section.shape {
            Shape::Column { holders, disabled }
                if holders.end().max(disabled.end()) > self.entities.len() =>
            {
                Err((None, "an entity that the save lacks has one".into()))
            }
            Shape::Log { marks, .. } if marks.first > HIGHEST_COUNT => {
                Err((None, "the number of its first event is too high".into()))
            }
            Shape::Links(links) => self.check_links(section, links),
            _ => Ok(()),
        }
    }

    fn check_links(&self, section: &Section, links: &[LinkEnds]) -> Result<(), Flaw> {
        let (has_many_targets, is_acyclic) = section.operations().link_rules();
        let (mut met, mut inward) = (FxHashSet::default(), Vec::new());
        if links.len() > MAX_INDICES {
            return Err((None, format!("it has more than {MAX_INDICES} links")));
        }
        for link in links {
            let (source, target) = (link.source.0, link.target.0);
            let refuse =
                |cause| Err((Some(source), format!("its link to {} {cause}", HandleText(target))));
            match [source, target].map(|end| self.position_of(end)) {
                [None, _] => return refuse("starts at an entity that is not in the save"),
                [_, None] if self.progress.is_some() => return refuse("ends at no living entity"),
                [Some(from), Some(to)] if is_acyclic => inward.push([from, to]),
                _ => {}
            }
            if !met.insert((source, has_many_targets.then_some(target))) {
                return refuse(match has_many_targets {
                    true => "comes twice",
                    false => "is its second, and the relation has one target",
                });
            }
        }
        match find_cycle(inward, self.entities.len()) {
            Some(position) => Err((Some(self.entities[position]), "its links form a cycle".into())),
            None => Ok(()),
        }
    }
}

/// A position that lies on a cycle. It takes away those that no link ends at, until none is left.
fn find_cycle(mut links: Vec<[usize; 2]>, positions: usize) -> Option<usize> {
    links.first()?;
    links.sort_unstable();
    let mut sources = vec![0_u32; positions];
    links.iter().for_each(|&[_, to]| sources[to] += 1);
    let mut free: Vec<_> = (0..positions).filter(|&position| sources[position] == 0).collect();
    while let Some(position) = free.pop() {
        let own = links[links.partition_point(|link| link[0] < position)..].iter();
        for &[_, to] in own.take_while(|link| link[0] == position) {
            sources[to] -= 1;
            free.extend((sources[to] == 0).then_some(to));
        }
    }
    // Each that is left has a source that is left, so going back long enough ends on a cycle.
    let left = sources.iter().position(|&count| count > 0)?;
    let mut back = vec![0; positions];
    links.iter().filter(|link| sources[link[0]] > 0).for_each(|&[from, to]| back[to] = from);
    std::iter::successors(Some(left), |&position| Some(back[position])).nth(positions)
}
