//! The list of slots that one ticket covers.

use std::cmp::Reverse;

use shred::ResourceId;

use super::{Slot, learn_names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    /// A read that ends before the system's own borrows begin.
    Glance,
    Read,
    Write,
}

/// One slot, and whether it is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub(crate) slot: Slot,
    mode: Mode,
}

impl Claim {
    pub(crate) const fn new(slot: Slot, writes: bool) -> Self {
        Self { slot, mode: if writes { Mode::Write } else { Mode::Read } }
    }

    pub(crate) fn writes(self) -> bool {
        self.mode == Mode::Write
    }

    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        self.slot == other.slot && (self.writes() || other.writes())
    }
}

/// Everything that one holder needs, with each slot once.
#[derive(Clone, Debug)]
pub struct Access {
    claims: Vec<Claim>,
    clash: Option<Slot>,
}

impl Default for Access {
    fn default() -> Self {
        Self { claims: vec![Claim::new(Slot::EVERYTHING, false)], clash: None }
    }
}

impl Access {
    /// The access of something that cannot list its data.
    pub fn everything() -> Self {
        Self { claims: vec![Claim::new(Slot::EVERYTHING, true)], clash: None }
    }

    /// The access of the system data called `type_name`, whose borrows are as shred lists them.
    pub(crate) fn of_data(
        type_name: &'static str,
        reads: Vec<ResourceId>,
        writes: Vec<ResourceId>,
    ) -> Self {
        learn_names(type_name, &reads, &writes);
        let mut access = Self::default();
        access.borrow_ids(reads, writes);
        access
    }

    /// Adds a shared borrow.
    pub fn read(&mut self, slot: Slot) {
        self.borrow(Claim::new(slot, false));
    }

    /// Adds a unique borrow.
    pub fn write(&mut self, slot: Slot) {
        self.borrow(Claim::new(slot, true));
    }

    /// Adds a read that is over before the holder borrows anything, so it may write the slot too.
    pub fn glance(&mut self, slot: Slot) {
        self.add(Claim { slot, mode: Mode::Glance });
    }

    /// Adds borrows as shred lists them.
    pub fn borrow_ids(&mut self, reads: Vec<ResourceId>, writes: Vec<ResourceId>) {
        reads.into_iter().for_each(|id| self.read(Slot::of_id(id)));
        writes.into_iter().for_each(|id| self.write(Slot::of_id(id)));
    }

    /// Widens this to cover `other`, whose borrows are made at another time.
    pub fn cover(&mut self, other: &Self) {
        for &claim in &other.claims {
            self.add(claim);
        }
    }

    /// Makes this cover `all` and nothing else. It sorts, since `cover` is slow for thousands of slots.
    pub(crate) fn cover_only<'a>(&mut self, all: impl Iterator<Item = &'a Self>) {
        self.reset();
        all.for_each(|access| self.claims.extend_from_slice(&access.claims));
        self.claims.sort_unstable_by_key(|claim| (claim.slot, Reverse(claim.mode)));
        self.claims.dedup_by_key(|claim| claim.slot);
    }

    /// The slots that keep this from running beside `other`.
    pub fn conflicts<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Slot> + 'a {
        let conflicts =
            |mine: &&Claim| other.claims.iter().any(|theirs| mine.conflicts_with(*theirs));
        self.claims.iter().filter(conflicts).map(|claim| claim.slot)
    }

    /// Each slot, and whether it is written.
    pub fn slots(&self) -> impl Iterator<Item = (Slot, bool)> {
        self.claims.iter().map(|claim| (claim.slot, claim.writes()))
    }

    /// The resources that are written, each with its slot.
    pub fn written(&self) -> impl Iterator<Item = (ResourceId, Slot)> {
        let claims = self.claims.iter().filter(|claim| claim.writes());
        claims.filter_map(|claim| Some((claim.slot.id()?, claim.slot)))
    }

    /// Explains why `system` could never fetch this data, if that is so.
    pub fn clash(&self, system: &str) -> Option<String> {
        let data = self.clash?.name();
        Some(format!(
            "system `{system}` asks for `{data}` twice, and writes it. Ask for it once, for \
             writing: that allows reading too"
        ))
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.claims.iter().any(|claim| claim.slot == Slot::EVERYTHING && claim.writes())
    }

    pub(crate) fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// The resources that are written, or else those that are only read.
    pub(crate) fn ids(&self, written: bool) -> Vec<ResourceId> {
        let claims = self.claims.iter().filter(|claim| claim.writes() == written);
        claims.filter_map(|claim| claim.slot.id()).collect()
    }

    pub(crate) fn reset(&mut self) {
        self.claims.clear();
        self.claims.push(Claim::new(Slot::EVERYTHING, false));
        self.clash = None;
    }

    fn borrow(&mut self, claim: Claim) {
        if self.add(claim).is_some_and(|old| old.mode != Mode::Glance && old.conflicts_with(claim))
        {
            self.clash.get_or_insert(claim.slot);
        }
    }

    /// Returns the claim that was on the slot before.
    fn add(&mut self, claim: Claim) -> Option<Claim> {
        let Some(known) = self.claims.iter_mut().find(|known| known.slot == claim.slot) else {
            self.claims.push(claim);
            return None;
        };
        let old = *known;
        known.mode = old.mode.max(claim.mode);
        Some(old)
    }
}
