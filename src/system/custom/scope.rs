//! What the parameters of one call are fetched from.

use shred::World;

use crate::{
    entity::{EntitiesRef, fetch_entities},
    system::Loan,
};

/// The world from which a system's parameters are fetched.
#[derive(Clone, Copy)]
pub struct Scope<'w> {
    pub(crate) world: &'w World,
    loan: Option<&'w Loan>,
    /// Whether the loan covers the storages, and not only the entities.
    has_storages: bool,
}

impl<'w> Scope<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w World, loan: Option<&'w Loan>) -> Self {
        Self { world, loan, has_storages: false }
    }

    /// # Safety
    /// Any loan came from the planner, for this run of one system. The scope is used once, to fetch
    /// that system's parameters, which are all built in and do not clash.
    #[inline(always)]
    pub(crate) unsafe fn with_storages(self) -> Self {
        Self { has_storages: true, ..self }
    }

    /// The loan, if a parameter may take the storages that it has declared from there.
    #[inline(always)]
    pub(crate) fn loan_of_storages(self) -> Option<&'w Loan> {
        self.loan.filter(|_| self.has_storages)
    }

    /// The world. Fetch from it only what the parameter has declared in its [`Uses`](super::Uses).
    #[inline]
    pub fn world(self) -> &'w World {
        self.world
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn entities(self) -> EntitiesRef<'w> {
        match self.loan {
            Some(loan) => EntitiesRef::Lent(loan.entities()),
            None => EntitiesRef::Fetched(fetch_entities(self.world)),
        }
    }
}
