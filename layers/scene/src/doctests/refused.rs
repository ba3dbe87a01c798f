//! Programs that must not compile. Stable rustdoc does not check an error's code, so each has a twin
//! that compiles, and that differs only in the fault.

macro_rules! refused {
    ($($name:ident: $code:ident { $($wrong:tt)* } twin { $($right:tt)* })*) => {$(
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", program!($($wrong)*), "\n```")]
        #[doc = concat!("```no_run\n", program!($($right)*), "\n```")]
        struct $name;
    )*};
}

macro_rules! program {
    ($($body:tt)*) => {
        concat!(
            "use turnstile_ecs::{*, prelude::*};
            use turnstile_scene::*;
            #[derive(Component)] struct Hp(u32);
            #[derive(Default)] struct Score(u32);
            fn flush(_: Witness<Boundary>) {}
            fn program(driver: Driver, world: &mut World, subsystems: &mut Subsystems) {\n",
            stringify!($($body)*),
            "\n}"
        )
    };
}

refused! {
    HarvestWritesAStorage: E0277
    { Driver::builder().harvest(|_: WriteStorage<Hp>| ()); }
    twin { Driver::builder().harvest(|_: ReadStorage<Hp>| ()); }

    HarvestWritesAResource: E0277
    { Driver::builder().harvest(|_: Write<Score>| ()); }
    twin { impl OutputResource for Score {} Driver::builder().harvest(|_: Write<Score>| ()); }

    HarvestMayWriteAResource: E0277
    { Driver::builder().harvest(|_: Option<Write<Score>>| ()); }
    twin { Driver::builder().harvest(|_: Option<Read<Score>>| ()); }

    HarvestGivesCommandsInATuple: E0277
    { Driver::builder().harvest((|| (), |_: (Entities, Commands)| ())); }
    twin { Driver::builder().harvest((|| (), |_: (Entities, Local<u8>)| ())); }

    HarvestSendsAnEvent: E0277
    { Driver::builder().harvest(|_: EventWriter<u8>| ()); }
    twin { Driver::builder().harvest(|_: EventReader<u8>| ()); }

    HarvestWritesLinks: E0277
    { Driver::builder().harvest(|_: WriteLinks<ChildOf>| ()); }
    twin { Driver::builder().harvest(|_: ReadLinks<ChildOf>| ()); }

    HarvestTakesTheWorld: E0277
    { Driver::builder().harvest(|_: &mut World| ()); }
    twin { Driver::builder().boundary(|it| it.add(Stage::Update, |_: &mut World| ())); }

    HarvestWritesInADerivedStruct: E0277
    { #[derive(Param)] struct Data<'a>(WriteStorage<'a, Hp>); Driver::builder().harvest(|_: Data| ()); }
    twin { #[derive(Param)] struct Data<'a>(ReadStorage<'a, Hp>); Driver::builder().harvest(|_: Data| ()); }

    HarvestWritesInACondition: E0277
    { Driver::builder().harvest(read_only(|| ()).run_if(|_: Write<Score>| true)); }
    twin { Driver::builder().harvest(read_only(|| ()).run_if(|_: Read<Score>| true)); }

    HarvestTakesErasedSystems: E0277
    { Driver::builder().harvest((|| ()).run_if(|_: Write<Score>| true)); }
    twin { Driver::builder().harvest(|| ()); }

    TheViewWritesAStorage: E0277
    { driver.simulate_a(world, subsystems).simulate_b().harvest().parts().0.run(|_: WriteStorage<Hp>| ()); }
    twin { driver.simulate_a(world, subsystems).simulate_b().harvest().parts().0.run(|_: ReadStorage<Hp>| ()); }

    TheViewIsUsedAsAWorld: E0599
    { driver.simulate_a(world, subsystems).simulate_b().harvest().parts().0.write_storage::<Hp>(); }
    twin { driver.simulate_a(world, subsystems).simulate_b().parts().0.write_storage::<Hp>(); }

    TheWorldIsUsedBesideTheFrame: E0502
    { let frame = driver.simulate_a(world, subsystems).simulate_b().harvest(); world.write_storage::<Hp>(); frame.boundary().end(); }
    twin { let frame = driver.simulate_a(world, subsystems).simulate_b().harvest(); frame.boundary().end(); world.write_storage::<Hp>(); }

    APhaseIsSkipped: E0599
    { driver.simulate_a(world, subsystems).harvest(); }
    twin { driver.simulate_a(world, subsystems).simulate_b().harvest(); }

    PhasesAreReordered: E0599
    { driver.simulate_a(world, subsystems).simulate_b().boundary().harvest(); }
    twin { driver.simulate_a(world, subsystems).simulate_b().harvest().boundary(); }

    TheFrameEndsWithoutTheBoundary: E0599
    { driver.simulate_a(world, subsystems).simulate_b().harvest().end(); }
    twin { driver.simulate_a(world, subsystems).simulate_b().harvest().boundary().end(); }

    TheNextFrameBeginsWithoutTheBoundary: E0382
    { driver.simulate_a(world, subsystems).simulate_b().harvest(); driver.simulate_a(world, subsystems); }
    twin { let (driver, _) = driver.simulate_a(world, subsystems).simulate_b().harvest().boundary().end(); driver.simulate_a(world, subsystems); }

    AnotherPhasesWitnessIsShown: E0308
    { flush(driver.simulate_a(world, subsystems).simulate_b().harvest().parts().2); }
    twin { flush(driver.simulate_a(world, subsystems).simulate_b().harvest().boundary().parts().2); }

    AWitnessIsForged: E0624
    { flush(Witness::new()); }
    twin { let _: fn(Witness<Boundary>) = flush; }

    AFramesWitnessIsKept: E0505
    { let mut frame = driver.simulate_a(world, subsystems).simulate_b().harvest().boundary(); let kept = frame.parts().2; frame.end(); flush(kept); }
    twin { let mut frame = driver.simulate_a(world, subsystems).simulate_b().harvest().boundary(); let kept = frame.parts().2; flush(kept); frame.end(); }

    AHooksWitnessIsKept: E0521
    { fn hook(phase: Witness<Boundary>) { std::thread::spawn(move || flush(phase)); } }
    twin { fn hook(phase: Witness<Boundary>) { std::thread::scope(|it| _ = it.spawn(move || flush(phase))); } }
}
