//! Subsystems under a script engine.

use std::{cell::RefCell, rc::Rc};

use rhai::{
    Array, Dynamic, Engine, EvalAltResult,
    serde::{from_dynamic, to_dynamic},
};
use turnstile_ecs::{Value, prelude::*};
use turnstile_scene::*;

use crate::{
    calls::{Army, Hp, army},
    support::builders,
};

type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// Gives scripts `step()`, and `"subsystem".ask("method", [arguments])`.
fn engine(scene: &Rc<RefCell<Scene>>) -> Engine {
    let (mut engine, called, stepped) = (Engine::new(), scene.clone(), scene.clone());
    engine.register_fn(
        "ask",
        move |subsystem: &str, method: &str, arguments: Array| -> Outcome<Dynamic> {
            let arguments: Vec<Value> = from_dynamic(&arguments.into())?;
            to_dynamic(
                called
                    .borrow_mut()
                    .call(subsystem, method, &arguments)
                    .map_err(|it| it.to_string())?,
            )
        },
    );
    engine.register_fn("step", move || -> Outcome<()> {
        Ok(stepped.borrow_mut().step().map_err(|it| it.to_string())?)
    });
    engine
}

fn bury(entities: Entities, hp: ReadStorage<Hp>, mut commands: Commands) {
    (&entities, &hp).join().filter(|(_, hp)| hp.0 == 0).for_each(|(it, _)| commands.delete(it));
}

#[test]
fn a_script_fights_a_battle() {
    const BATTLE: &str = r#"
        let standing = [];
        for hp in [3, 12, 7] {
            standing.push("army".ask("enlist", [#{ hp: hp }]));
        }
        while standing.len() > 1 {
            let wounds = "army".ask("hit", [standing, 4]);
            standing = wounds.filter(|wound| wound.left > 0).map(|wound| wound.who);
            step();
        }
        standing[0]
    "#;
    for builder in builders() {
        let scene = Rc::new(RefCell::new(army(builder.boundary(|it| it.add(Stage::Update, bury)))));
        let victor: Value = from_dynamic(&engine(&scene).eval(BATTLE).unwrap()).unwrap();
        let scene = scene.borrow();
        assert_eq!(victor, scene.subsystems.get::<Army>().unwrap().soldiers[1].into());
        assert!(scene.world.read_storage::<Hp>().join().map(|hp| hp.0).eq([4]));
    }
}

#[test]
fn a_script_can_catch_and_read_its_mistakes() {
    let engine = engine(&Rc::new(RefCell::new(army(Driver::builder()))));
    for (call, advice) in [
        (r#""navy".ask("hit", [])"#, "Registered: `army`"),
        (r#""army".ask("hti", [])"#, "`army.hit(targets, damage)`"),
        (r#""army".ask("enlist", [])"#, "takes 1 argument, and got 0"),
        (
            r#""army".ask("enlist", [#{ hp: "many" }])"#,
            "`recruit` of `army.enlist(recruit)` does not fit: at `hp`",
        ),
        (r#""army".ask("hit", [["9v1"], 1])"#, "failed: no such soldier"),
    ] {
        let script =
            format!(r#"let told = ""; try {{ {call}; }} catch (error) {{ told = error; }} told"#);
        let told: String = engine.eval(&script).unwrap();
        assert!(told.contains(advice), "{told}");
    }
}
