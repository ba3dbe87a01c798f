//! Divides the vacant indices among the systems that may create entities side by side.
//!
//! Systems that are ordered anyway form a *chain*, and a chain needs only one share. The fewer shares
//! there are, the closer together lie the indices of a burst.

use rustc_hash::FxHashMap;
use turnstile_dispatcher::{
    Cause,
    internal::{Slot, Step},
};

use crate::{entity::Share, system::custom::Uses};

/// A system with `Commands` that would begin one more chain than this waits for the end of another.
const MOST_WITH_COMMANDS: usize = 8;
/// A step remembers only so many of the chains that it follows, which keeps a wide stage quick to build.
const MOST_REMEMBERED: usize = 32;

/// The steps of a stage since its latest exclusive system.
#[derive(Default)]
pub(super) struct Chains {
    chains: Vec<Chain>,
    /// By position, which chain each creator is in.
    chain_of: FxHashMap<usize, usize>,
    /// By position, some of the creators that are over once that step is, the latest first.
    over_with: FxHashMap<usize, Vec<usize>>,
    /// The latest step that writes each slot, and those that have read it since.
    users: FxHashMap<Slot, (Option<usize>, Vec<usize>)>,
    with_commands: Vec<usize>,
}

struct Chain {
    members: Vec<usize>,
    last: usize,
}

impl Chains {
    /// The steps come in order, and have their waits.
    pub(super) fn add(&mut self, position: usize, step: &mut Step, uses: &Uses) {
        let mut over = self.creators_before(position, step);
        if uses.may_create() {
            let followed = Vec::from_iter(over.iter().map(|creator| self.chain_of[creator]));
            let chain = self.choose(&followed, uses.may_spawn);
            if let Some(Chain { members, last }) = self.chains.get_mut(chain) {
                if !followed.contains(&chain) {
                    step.wait_for(*last, Cause::Handles);
                }
                members.push(position);
                *last = position;
            } else {
                self.chains.push(Chain { members: vec![position], last: position });
            }
            if uses.may_spawn && !self.with_commands.contains(&chain) {
                self.with_commands.push(chain);
            }
            self.chain_of.insert(position, chain);
            over.insert(0, position);
        }
        self.over_with.insert(position, over);
    }

    /// The last members of chains that are sure to be over when the step begins.
    fn creators_before(&mut self, position: usize, step: &Step) -> Vec<usize> {
        let mut leaders = Vec::from_iter(step.leaders());
        // A two-stage system may ask for less, and then its data orders nothing.
        for (slot, writes) in step.access().slots().filter(|_| !step.is_two_stage()) {
            let (writer, readers) = self.users.entry(slot).or_default();
            leaders.extend(*writer);
            if writes {
                leaders.append(readers);
                *writer = Some(position);
            } else {
                readers.push(position);
            }
        }
        let mut over = Vec::new();
        leaders
            .iter()
            .filter_map(|it| self.over_with.get(it))
            .for_each(|it| over.extend_from_slice(it));
        over.retain(|it| self.chains[self.chain_of[it]].last == *it);
        over.sort_unstable();
        over.dedup();
        over.reverse();
        over[..over.len().min(MOST_REMEMBERED)].to_vec()
    }

    /// The chain that a creator joins, which may be a new one.
    fn choose(&self, followed: &[usize], has_commands: bool) -> usize {
        let is_alike = |chain: &&usize| self.with_commands.contains(chain) == has_commands;
        let other = match has_commands && self.with_commands.len() == MOST_WITH_COMMANDS {
            true => self.with_commands.iter().min_by_key(|&&chain| self.chains[chain].last),
            false => followed.first(),
        };
        followed.iter().find(is_alike).or(other).copied().unwrap_or(self.chains.len())
    }

    /// Each creator's position and share. There are none if all are in one chain.
    ///
    /// Most systems that take the entities never create one, so together they get only half.
    pub(super) fn shares(self) -> Vec<(usize, Share)> {
        if self.chains.len() < 2 {
            return Vec::new();
        }
        let numbered = self.chains.into_iter().enumerate();
        let (with, without): (Vec<_>, Vec<_>) =
            numbered.partition(|(chain, _)| self.with_commands.contains(chain));
        let parts = Vec::from_iter([with, without].into_iter().filter(|part| !part.is_empty()));
        let (count, mut shares) = (parts.len() as u32, Vec::new());
        for (part, chains) in (0..).zip(parts) {
            let stride = count * chains.len() as u32;
            for (nth, (_, chain)) in (0..).zip(chains) {
                let share = Share { first: part + count * nth, stride };
                shares.extend(chain.members.into_iter().map(|position| (position, share)));
            }
        }
        shares.sort_by_cached_key(|&(position, _)| position);
        shares
    }
}
