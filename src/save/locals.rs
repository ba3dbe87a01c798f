//! Finds the saved `Local`s that no system would take back.

use rustc_hash::FxHashMap;
use shred::World;

use super::{LoadError, Save, progress::Records};
use crate::{
    schedule::Schedule,
    system::Memo,
    world::{
        editor::Editor,
        registry::saved::{LocalOwner, Shape},
    },
};

impl Save {
    /// The save is bound to the world, and the schedules are set up.
    pub(super) fn check_locals(
        &mut self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
        skips_unknown: bool,
    ) -> Result<(), LoadError> {
        if !self.sections.iter().any(|section| matches!(section.shape, Shape::Locals(_))) {
            return Ok(());
        }
        let observers = Editor::new(world).idle_observers().ok_or(LoadError::InsideObserver)?;
        let records = Records::take(world, schedules, &observers, &mut Vec::new());
        let (mut vacancies, mut lost) = (FxHashMap::<_, usize>::default(), Vec::new());
        for (owner, memos) in &records.systems {
            for memo in memos {
                if let Memo::Local(id, _) = memo {
                    *vacancies.entry((owner, id)).or_default() += 1;
                }
            }
        }
        for section in &self.sections {
            let Shape::Locals(owners) = &section.shape else { continue };
            for owner in owners {
                match vacancies.get_mut(&(owner, &section.subject.id)) {
                    Some(left @ 1..) => *left -= 1,
                    _ => lost.push(format!("{} of {}", section.describe(), describe(owner))),
                }
            }
        }
        if !lost.is_empty() && !skips_unknown {
            return Err(LoadError::LostLocals(lost));
        }
        self.skipped.extend(lost);
        Ok(())
    }
}

fn describe(LocalOwner { schedule, system }: &LocalOwner) -> String {
    match schedule {
        Some(schedule) => format!("the system `{system}` in the schedule `{schedule}`"),
        None => format!("the observer `{system}`"),
    }
}
