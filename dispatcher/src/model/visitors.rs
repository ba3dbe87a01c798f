//! Threads that draw tickets through the shared handle.

use std::time::Duration;

use shred::{Read, World, Write};
use shuttle::thread::scope;

use super::{
    check, inject_panic,
    ledger::{LEFT, Ledger, Needs, RIGHT, SUM},
    panics, pause, pick,
};
use crate::shared::{SharedWorld, TicketError};

/// Equal to [`Right`], except during a turn that writes both.
#[derive(Default)]
pub(super) struct Left(pub(super) u32);
#[derive(Default)]
pub(super) struct Right(pub(super) u32);
#[derive(Default)]
pub(super) struct Sum(pub(super) u32);

pub(super) fn new_world() -> World {
    let mut world = World::empty();
    world.setup::<(Read<Left>, Read<Right>, Read<Sum>)>();
    world
}

/// How a ticket is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Wait,
    TryThenWait,
    TimeOut,
    Drop,
    Panic,
}

pub(super) const ANY_MANNER: &[Manner] =
    &[Manner::Wait, Manner::TryThenWait, Manner::TimeOut, Manner::Drop, Manner::Panic];

/// The two kinds of ticket have the same methods, but no trait.
macro_rules! take_turn {
    ($ledger:ident, $manner:ident, $needs:expr, $draw:expr, |$turn:pat_param| $body:expr) => {{
        let (record, ticket) = $ledger.draw($needs, || $draw);
        pause();
        let turn = match $manner {
            Manner::Wait | Manner::Panic => ticket.wait().unwrap(),
            Manner::TryThenWait => ticket.try_wait().or_else(|ticket| ticket.wait()).unwrap(),
            Manner::TimeOut => {
                record.may_leave();
                match ticket.wait_timeout(Duration::from_millis(1)) {
                    Err(TicketError::TimedOut { .. }) => return,
                    outcome => outcome.unwrap(),
                }
            }
            Manner::Drop => return drop(record),
        };
        let $turn = turn;
        // Moved, so that it is dropped before the turn.
        let record = record;
        record.begin();
        let () = $body;
        if $manner == Manner::Panic {
            inject_panic();
        }
    }};
}

/// Draws one ticket of any kind, and uses it in one of `manners`.
pub(super) fn visit(shared: &SharedWorld, ledger: &Ledger, manners: &[Manner]) {
    let manner = manners[pick(manners.len())];
    let panicked = panics(|| match pick(6) {
        0 => take_turn!(ledger, manner, Needs::EVERYTHING, shared.exclusive(), |mut turn| {
            let world: &mut World = &mut turn;
            assert_eq!(world.fetch::<Left>().0, world.fetch::<Right>().0);
        }),
        1 => take_turn!(
            ledger,
            manner,
            Needs::new(LEFT | RIGHT, 0),
            shared.ticket::<(Read<Left>, Read<Right>)>(),
            |turn| assert_eq!(turn.data().0.0, turn.data().1.0)
        ),
        // The other way round, which would deadlock if slots were drawn one by one.
        2 => take_turn!(
            ledger,
            manner,
            Needs::new(0, LEFT | RIGHT),
            shared.ticket::<(Write<Right>, Write<Left>)>(),
            |turn| drop(turn.data())
        ),
        3 => take_turn!(
            ledger,
            manner,
            Needs::new(LEFT, 0),
            shared.ticket::<Read<Left>>(),
            |_turn| ()
        ),
        4 => take_turn!(
            ledger,
            manner,
            Needs::new(0, LEFT),
            shared.ticket::<Write<Left>>(),
            |_turn| ()
        ),
        _ => take_turn!(
            ledger,
            manner,
            Needs::new(RIGHT, SUM),
            shared.ticket::<(Read<Right>, Write<Sum>)>(),
            |turn| drop(turn.data())
        ),
    });
    assert_eq!(panicked, manner == Manner::Panic);
}

pub(super) fn assert_all_tickets_are_back(shared: &SharedWorld) {
    assert!(shared.exclusive().try_wait().is_ok(), "a ticket is still in the gate");
    let all = shared.ticket::<(Write<Left>, Write<Right>, Write<Sum>)>();
    assert!(all.try_wait().is_ok(), "a ticket is still in a slot's queue");
}

fn three_visitors(manners: &[Manner]) {
    let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
    scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..2).for_each(|_| visit(&shared, &ledger, manners)));
        }
    });
    assert_all_tickets_are_back(&shared);
}

#[test]
fn turns_exclude_each_other_and_come_in_order() {
    check(|| three_visitors(&[Manner::Wait]));
}

#[test]
fn drops_time_outs_and_panics_pass_the_turn_on() {
    check(|| three_visitors(ANY_MANNER));
}

#[test]
fn threads_that_hold_two_tickets_are_served_or_refused() {
    check(|| {
        let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
        let served_or_refused = |error: Option<TicketError>| {
            assert!(matches!(error, None | Some(TicketError::HoldsTicket { .. })), "{error:?}");
        };
        scope(|scope| {
            scope.spawn(|| {
                let _left = shared.ticket::<Write<Left>>().wait().unwrap();
                served_or_refused(shared.ticket::<Write<Right>>().wait().err());
            });
            scope.spawn(|| {
                let _right = shared.ticket::<Write<Right>>().wait().unwrap();
                served_or_refused(shared.ticket::<Write<Left>>().wait().err());
            });
            // Waiting for the earlier of two is always allowed.
            scope.spawn(|| {
                let earlier = shared.ticket::<Write<Left>>();
                let later = shared.ticket::<Write<Right>>().try_wait();
                drop((earlier.wait().unwrap(), later));
            });
            visit(&shared, &ledger, &[Manner::Wait]);
        });
        assert_all_tickets_are_back(&shared);
    });
}
