//! What several tests share.

use std::{
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex},
};

use turnstile_ecs::{prelude::*, rayon::ThreadPoolBuilder};
use turnstile_scene::*;

/// Builders on 1, 2 and 8 threads.
pub fn builders() -> impl Iterator<Item = DriverBuilder> {
    [1, 2, 8].into_iter().map(|threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        Driver::builder().with_pool(Arc::new(pool))
    })
}

pub fn scene(builder: DriverBuilder) -> Scene {
    Scene::new(World::new(), builder.build().unwrap())
}

pub fn parts(mut scene: Scene) -> (World, Driver, Subsystems) {
    let driver = mem::replace(&mut scene.driver, Driver::builder().build().unwrap());
    (mem::take(&mut scene.world), driver, mem::take(&mut scene.subsystems))
}

pub fn panic_message<T>(work: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it did not panic");
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref().cloned()).unwrap()
}

/// Notes who has run, and makes some of them fail once.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Notes>>);

#[derive(Default)]
struct Notes {
    visits: Vec<String>,
    errors: Vec<String>,
    panic: Option<String>,
}

impl Log {
    pub fn visit(&self, place: &str) -> HookResult {
        let mut notes = self.0.lock().unwrap();
        notes.visits.push(place.into());
        if notes.panic.take_if(|it| it == place).is_some() {
            drop(notes);
            panic!("broken");
        }
        let error = notes.errors.extract_if(.., |it| it == place).next();
        error.map_or(Ok(()), |_| Err("out of order".into()))
    }

    pub fn fail_at(&self, place: &str) {
        self.0.lock().unwrap().errors.push(place.into());
    }

    pub fn panic_at(&self, place: &str) {
        self.0.lock().unwrap().panic = Some(place.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap().visits)
    }
}

/// A subsystem with every hook. `N` makes several types of it.
pub struct Spy<const N: u8>(pub &'static str, pub Log);

impl<const N: u8> Methods for Spy<N> {}

impl<const N: u8> Subsystem for Spy<N> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn simulate_a(&mut self, _: &mut World, _: Witness<SimulateA>) -> HookResult {
        self.1.visit(&format!("{} a", self.0))
    }

    fn simulate_b(&mut self, _: &mut World, _: Witness<SimulateB>) -> HookResult {
        self.1.visit(&format!("{} b", self.0))
    }

    fn harvest(&mut self, _: &mut WorldView, _: Witness<Harvest>) -> HookResult {
        self.1.visit(&format!("{} harvest", self.0))
    }

    fn boundary(&mut self, _: &mut World, _: Witness<Boundary>) -> HookResult {
        self.1.visit(&format!("{} boundary", self.0))
    }
}

pub const WHOLE_FRAME: [&str; 8] =
    ["a", "spy a", "b", "spy b", "harvest", "spy harvest", "boundary", "spy boundary"];

/// A scene with a system and a hook in each phase.
pub fn logged_scene(builder: DriverBuilder) -> (Scene, Log) {
    let log = Log::default();
    let system = |place: &'static str| {
        let log = log.clone();
        move || log.visit(place)
    };
    let mut scene = scene(
        builder
            .boundary(|it| it.add(Stage::Update, system("boundary").label("work")))
            .harvest(turnstile_ecs::read_only(system("harvest")).label("work"))
            .simulate_b(|it| it.add(Stage::Fixed, system("b").label("work")))
            .simulate_a(|it| it.add(Stage::Fixed, system("a").label("work"))),
    );
    scene.subsystems.register(Spy::<0>("spy", log.clone())).unwrap();
    (scene, log)
}
