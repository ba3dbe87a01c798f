//! Methods that are called by name.

use serde::Deserialize;
use turnstile_ecs::{Value, prelude::*};
use turnstile_scene::*;

use crate::support::*;

#[derive(Component)]
pub struct Hp(pub u8);

#[derive(Deserialize, serde::Serialize)]
struct Recruit {
    hp: u8,
}

#[derive(Portable)]
struct Wound {
    who: Entity,
    left: u8,
}

#[derive(Default)]
pub struct Army {
    motto: String,
    pub soldiers: Vec<Entity>,
}

impl Subsystem for Army {
    fn name(&self) -> &'static str {
        "army"
    }
}

#[methods]
impl Army {
    #[method]
    fn enlist(&mut self, world: &mut World, recruit: Recruit) -> Entity {
        self.remember(world.spawn(Hp(recruit.hp)))
    }

    #[method]
    fn hit(&self, targets: &[Entity], damage: u8, world: &World) -> Result<Vec<Wound>, String> {
        let mut hp = world.write_storage::<Hp>();
        let mut hit = |&who: &Entity| {
            let hp = hp.get_mut(who).ok_or("no such soldier")?;
            hp.0 = hp.0.saturating_sub(damage);
            Ok(Wound { who, left: hp.0 })
        };
        targets.iter().map(&mut hit).collect()
    }

    #[method]
    fn after(&self, soldier: Option<Entity>) -> Option<Entity> {
        self.soldiers.iter().copied().find(|&it| Some(it) > soldier)
    }

    #[method]
    fn r#type(&mut self, text: &str) -> &str {
        self.motto += text;
        &self.motto
    }

    #[method]
    fn rout(&self) {
        panic!("broken");
    }

    #[method]
    #[cfg(any())]
    fn left_out(&self) {}

    fn remember(&mut self, soldier: Entity) -> Entity {
        self.soldiers.push(soldier);
        soldier
    }
}

pub fn army(builder: DriverBuilder) -> Scene {
    let mut scene = scene(builder);
    scene.world.register::<Hp>();
    scene.subsystems.register(Army::default()).unwrap();
    scene
}

#[test]
fn values_and_handles_go_in_and_come_out() {
    let mut scene = army(Driver::builder());
    let mut call = |method, arguments: &[Value]| scene.call("army", method, arguments).unwrap();
    let first = call("enlist", &[Value::from_iter([("hp", 9)])]);
    assert!(first.as_entity().is_some());
    assert_eq!(call("after", &[Value::Unit]), first);
    assert_eq!(call("after", std::slice::from_ref(&first)), Value::Unit);
    let wound = Value::from_iter([("who", first.clone()), ("left", 5.into())]);
    assert_eq!(call("hit", &[vec![first].into(), 4.into()]), vec![wound].into());
    assert_eq!(call("type", &["onward".into()]), "onward".into());
}

#[test]
fn a_wrong_call_says_what_would_be_right() {
    let mut scene = army(Driver::builder());
    let soldier = scene.call("army", "enlist", &[Value::from_iter([("hp", 9)])]).unwrap();
    let civilian = scene.world.spawn(());
    let mut error = |subsystem, method, arguments: &[Value]| {
        scene.call(subsystem, method, arguments).unwrap_err().to_string()
    };
    assert_eq!(error("navy", "hit", &[]), "there is no subsystem `navy`. Registered: `army`");
    assert_eq!(
        error("army", "remember", &[]),
        "subsystem `army` has no method `remember`. It has `army.enlist(recruit)`, \
         `army.hit(targets, damage)`, `army.after(soldier)`, `army.type(text)`, `army.rout()`"
    );
    assert_eq!(
        error("army", "hit", &[1.into()]),
        "`army.hit(targets, damage)` takes 2 arguments, and got 1"
    );
    assert_eq!(error("army", "rout", &[1.into()]), "`army.rout()` takes 0 arguments, and got 1");
    assert_eq!(
        error("army", "hit", &[vec![soldier].into(), 300.into()]),
        "argument `damage` of `army.hit(targets, damage)` does not fit: invalid value: integer `300`, expected u8"
    );
    assert!(error("army", "hit", &[vec![true].into(), 1.into()]).contains("does not fit: at `0`"));
    assert_eq!(
        error("army", "hit", &[vec![civilian].into(), 1.into()]),
        "`army.hit(targets, damage)` failed: no such soldier"
    );
    assert_eq!(panic_message(|| scene.call("army", "rout", &[])), "broken");
    assert!(scene.world.read_storage::<Hp>().join().map(|hp| hp.0).eq([9]));
    scene.step().unwrap();
}

#[test]
fn a_generic_subsystem_has_methods_and_a_result_may_not_fit() {
    struct Stack<T>(Vec<T>);

    impl<T: Portable + Send + 'static> Subsystem for Stack<T> {
        fn name(&self) -> &'static str {
            "stack"
        }
    }

    #[methods(crate = "turnstile_scene")]
    impl<T: Portable + 'static> Stack<T> {
        #[method]
        fn push(&mut self, item: T) -> std::fmt::Result {
            self.0.push(item);
            Ok(())
        }

        #[method]
        fn abyss(&self) -> Value {
            (0..=Value::MAX_DEPTH).fold(Value::Unit, |inner, _| vec![inner].into())
        }
    }

    let mut scene = scene(Driver::builder());
    scene.subsystems.register(Stack::<u8>(Vec::new())).unwrap();
    assert_eq!(scene.call("stack", "push", &[4.into()]).unwrap(), Value::Unit);
    assert_eq!(scene.subsystems.get::<Stack<u8>>().unwrap().0, [4]);
    assert!(matches!(scene.call("stack", "abyss", &[]), Err(MethodError::Result { .. })));
    assert!(scene.subsystems.methods().map(|it| it.name).eq(["push", "abyss"]));
}
