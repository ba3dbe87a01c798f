//! A game in which a purse is written in every way that there is. The fixture is a recording of it, so its
//! rules must stay as they are.

use turnstile_ecs::prelude::*;

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
pub struct Purse {
    pub gold: i64,
    pub millis: u64,
}

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
pub struct Receipt(pub u32);

/// An input that is rewound.
#[derive(Resource, Clone, Default, Portable)]
#[turnstile(saved)]
pub struct Wage(pub i64);

/// An input that is not.
#[derive(Resource, Clone, Default, Portable)]
#[turnstile(saved, outside_simulation)]
pub struct Toll(pub i64);

/// An input that is an event.
#[derive(Event, Clone, Portable)]
#[turnstile(saved)]
pub struct Tip(pub i64);

pub const OWNER: &str = "0v1";

fn earn(
    wage: Read<Wage>,
    time: Read<Time>,
    tips: EventReader<Tip>,
    mut purses: WriteStorage<Purse>,
) {
    let income = wage.0 + tips.iter().map(|tip| tip.0).sum::<i64>();
    for purse in (&mut purses).join() {
        purse.gold += income;
        purse.millis += time.delta().as_millis() as u64;
    }
}

fn tax(toll: Read<Toll>, entities: Entities, purses: ReadStorage<Purse>, mut commands: Commands) {
    let toll = toll.0;
    for (payer, _) in (&entities, &purses).join() {
        commands.modify(payer, move |purse: &mut Purse| purse.gold -= toll);
    }
}

fn print_receipt(mut count: Local<u32>, mut commands: Commands) {
    *count += 1;
    if count.is_multiple_of(3) {
        commands.spawn(Receipt(*count));
    }
}

fn shred_receipts(entities: Entities, receipts: ReadStorage<Receipt>) {
    (&entities, &receipts).join().for_each(|(receipt, _)| entities.delete(receipt).unwrap());
}

fn refund(_: OnInsert<Receipt>, mut purses: WriteStorage<Purse>) {
    (&mut purses).join().for_each(|purse| purse.gold += 100);
}

pub fn new_game() -> (World, Schedule) {
    let mut world = World::new();
    world.spawn((Name::new("Owner"), Purse { gold: 0, millis: 0 }));
    world.insert(Wage(10));
    world.insert(Toll(1));
    world.observe(refund);
    let systems = (earn, tax, print_receipt, shred_receipts).in_order();
    (world, Schedule::builder().add(Stage::Update, systems).build().unwrap())
}
