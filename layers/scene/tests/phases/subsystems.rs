//! Registering, ordering and finding subsystems.

use turnstile_scene::*;

use crate::support::*;

fn three() -> (Scene, Log) {
    let (mut scene, log) = (scene(Driver::builder()), Log::default());
    scene.subsystems.register(Spy::<0>("gpu", log.clone())).unwrap();
    scene.subsystems.register(Spy::<1>("audio", log.clone())).unwrap();
    scene.subsystems.register(Spy::<2>("streaming", log.clone())).unwrap();
    (scene, log)
}

#[test]
fn they_run_as_registered_unless_one_waits() {
    let (mut scene, log) = three();
    scene.step().unwrap();
    assert_eq!(log.take()[..3], ["gpu a", "audio a", "streaming a"]);

    scene.subsystems.order("streaming", "gpu").unwrap();
    scene.subsystems.register(Spy::<3>("net", log.clone())).unwrap();
    log.fail_at("streaming boundary");
    assert!(matches!(scene.step(), Err(FrameError::Subsystem { name: "streaming", .. })));
    assert_eq!(
        log.take()[12..],
        ["audio boundary", "streaming boundary", "gpu boundary", "net boundary"]
    );
}

#[test]
fn a_bad_order_is_refused_and_changes_nothing() {
    let mut subsystems = parts(three().0).2;
    subsystems.order("streaming", "audio").unwrap();
    subsystems.order("audio", "gpu").unwrap();
    let mut refusal = |first, second| subsystems.order(first, second).unwrap_err().to_string();
    assert!(
        refusal("gpu", "streaming")
            .ends_with("cycle: `streaming` before `audio` before `gpu` before `streaming`")
    );
    assert!(refusal("gpu", "gpu").ends_with("cycle: `gpu` before `gpu`"));
    assert_eq!(
        refusal("gpu", "net"),
        "there is no subsystem `net`. Registered: `streaming`, `audio`, `gpu`"
    );
    subsystems.order("streaming", "gpu").unwrap();
    assert!(subsystems.names().eq(["streaming", "audio", "gpu"]));
}

#[test]
fn an_order_can_name_subsystems_that_come_later_or_never() {
    let (mut scene, log) = three();
    let subsystems = &mut scene.subsystems;
    subsystems.order_if_present("net", "audio").unwrap();
    subsystems.order_if_present("editor", "gpu").unwrap();
    assert!(subsystems.names().eq(["gpu", "audio", "streaming"]));
    let refusal = subsystems.order_if_present("audio", "net").unwrap_err().to_string();
    assert!(refusal.ends_with("cycle: `net` before `audio` before `net`"));

    subsystems.register(Spy::<3>("net", log)).unwrap();
    assert!(subsystems.names().eq(["gpu", "streaming", "net", "audio"]));
}

#[test]
fn each_type_and_each_name_registers_once() {
    let (mut scene, log) = three();
    let subsystems = &mut scene.subsystems;
    let same_type = subsystems.register(Spy::<1>("music", log.clone())).unwrap_err();
    assert!(same_type.to_string().starts_with("subsystem `audio` is registered already"));
    assert_eq!(subsystems.register(Spy::<9>("audio", log)), Err(same_type));
    assert_eq!(subsystems.get::<Spy<1>>().unwrap().0, "audio");
    assert_eq!(subsystems.get_mut::<Spy<2>>().unwrap().0, "streaming");
    assert!(subsystems.get::<Spy<9>>().is_none());
}
