//! What happens to one entity in one frame. The ports only decide how to reach the components.

use std::ops::Range;

use bench_kit::random::roll;

use super::{components::*, kinds::*};

pub const FULL_NECTAR: i32 = 64;
const SIP: i32 = 24;
const FULL_LOAD: u32 = 3;
/// How near an insect must come to its goal.
const REACH: f32 = 1.5;
const STATUS_FRAMES: u32 = 12;
const FRAMES_BETWEEN_POLLEN: u64 = 24;

/// Counts a frame off, and says whether it was the last.
pub fn runs_out(frames: &mut u32) -> bool {
    *frames -= 1;
    *frames == 0
}

/// Goes from -0.5 to 0.5 and back in 64 steps.
fn wave(step: u64) -> f32 {
    ((step % 64) as i32 - 32).abs() as f32 / 32.0 - 0.5
}

pub fn grow(nectar: &mut Nectar) {
    nectar.0 = (nectar.0 + 1).min(FULL_NECTAR);
}

pub fn sway(transform: &mut Transform, seed: &Seed, nectar: &Nectar, clock: &Clock) {
    let lean = 0.2 * wave(seed.0.wrapping_add(clock.0));
    transform.rotation = [lean, 0.0, 0.0, 1.0 - 0.5 * lean * lean];
    transform.scale = [0.5 + nectar.0 as f32 / 128.0; 3];
}

impl Goal {
    pub fn is_over(&self) -> bool {
        self.progress != Progress::UnderWay
    }
}

pub fn choose_errand(
    seed: &Seed,
    slot: &Slot,
    bee: &Bee,
    clock: &Clock,
    register: &Register,
) -> Goal {
    let entity = match bee.sips {
        FULL_LOAD.. => bee.hive,
        _ => register[&neighbour(FLOWERS, seed, slot, clock)],
    };
    Goal { entity, speed: 1.0, progress: Progress::UnderWay }
}

pub fn choose_prey(seed: &Seed, slot: &Slot, clock: &Clock, register: &Register) -> Goal {
    let entity = register[&neighbour(BEES, seed, slot, clock)];
    Goal { entity, speed: 1.5, progress: Progress::UnderWay }
}

fn neighbour(among: Range<u32>, seed: &Seed, slot: &Slot, clock: &Clock) -> Slot {
    Slot(slot.0 / SLOTS * SLOTS + among.start + roll(seed.0, clock.0, among.end - among.start))
}

/// `to` is `None` if the goal has died.
pub fn pursue(
    velocity: &mut Velocity,
    goal: &mut Goal,
    from: &Transform,
    to: Option<&Transform>,
    dazed: bool,
) {
    let Some(to) = to else {
        goal.progress = Progress::Lost;
        return;
    };
    let [x, y, z] = [0, 1, 2].map(|i| to.translation[i] - from.translation[i]);
    let distance = (x * x + y * y + z * z).sqrt();
    if distance < REACH {
        goal.progress = Progress::Arrived;
    }
    let step = goal.speed * if dazed { 0.25 } else { 1.0 } / distance.max(REACH);
    velocity.0 = [x * step, y * step, z * step];
}

pub fn blow(velocity: &mut Velocity, clock: &Clock) {
    let [x, y, z] = velocity.0;
    velocity.0 = [x * 0.9 + 0.1 * wave(clock.0), y * 0.9 - 0.02, z * 0.9];
}

pub fn fly(transform: &mut Transform, velocity: &Velocity) {
    transform.translation = [0, 1, 2].map(|i| transform.translation[i] + velocity.0[i]);
}

/// A bee gets its sip even from a drained flower, so that the order of the visits does not matter.
pub fn sip(bee: &mut Bee, nectar: &mut Nectar) {
    nectar.0 -= SIP;
    bee.sips += 1;
}

pub fn unload(bee: &mut Bee, honey: &mut Honey) {
    honey.0 += u64::from(std::mem::take(&mut bee.sips));
}

pub fn sting(goal: &Goal) -> Option<Dazed> {
    (goal.progress == Progress::Arrived).then_some(Dazed(STATUS_FRAMES))
}

impl Nectar {
    pub fn is_drained(&self) -> bool {
        self.0 <= 0
    }
}

pub fn wilt(nectar: &mut Nectar) -> Wilted {
    nectar.0 = SIP;
    Wilted(STATUS_FRAMES)
}

pub fn sheds(flower: &Seed, clock: &Clock) -> bool {
    flower.0.wrapping_add(clock.0).is_multiple_of(FRAMES_BETWEEN_POLLEN)
}
