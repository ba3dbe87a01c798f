//! Gives a call the world of the moment that it asks about: the game's own, or the twin's.

use turnstile_ecs::{
    Value,
    prelude::*,
    reflect::{Survey, SurveyedType, TypeRole},
    specs::MaskedStorage,
};

use crate::{
    fault::{Code, Outcome},
    inputs::TypeName,
    service::Service,
    target::{Handle, NAME},
};

#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub(super) frame: Option<u64>,
    pub(super) step: Option<usize>,
}

pub(super) struct View<'w> {
    pub(super) world: &'w World,
    pub(super) survey: Survey<'w>,
    /// In the past, only those that snapshots hold: the twin's other values were never the game's.
    types: Vec<SurveyedType>,
    pub(super) is_past: bool,
    pub(super) has_names: bool,
}

impl Moment {
    pub(super) fn look<R: Send + 'static>(
        self,
        service: &Service,
        look: impl FnOnce(&View<'_>) -> Outcome<R> + Send + 'static,
    ) -> Outcome<R> {
        let Some(number) = self.frame else {
            return match self.step {
                None => service.in_game(|_, game| look(&View::of(game.world(), false))),
                Some(_) => Err(Code::BadParams.because("a `step` needs a `frame`")),
            };
        };
        let frame = service.history.lock().get(Some(number))?;
        service.in_twin(move |twin| {
            let Some(step) = self.step else {
                return look(&View::of(twin.go_to(frame.end()?)?, true));
            };
            let (mut look, mut seen, mut steps) = (Some(look), None, 0);
            twin.replay(&frame, &mut |world, _| {
                if let Some(look) = look.take_if(|_| steps == step) {
                    seen = Some(look(&View::of(world, true)));
                }
                steps += 1;
            })?;
            seen.unwrap_or_else(|| {
                Err(Code::NoPast.because(format!("frame {number} has steps 0 to {}", steps - 1)))
            })
        })
    }
}

impl<'w> View<'w> {
    pub(super) fn of(world: &'w World, is_past: bool) -> Self {
        let survey = Survey::of(world);
        let mut types = survey.types();
        types.retain(|it| it.is_rewound || !is_past);
        Self { world, survey, types, is_past, has_names: world.has_value::<MaskedStorage<Name>>() }
    }

    pub(super) fn all_types(&self) -> &[SurveyedType] {
        &self.types
    }

    pub(super) fn types(&self, role: TypeRole) -> impl Iterator<Item = &SurveyedType> {
        self.types.iter().filter(move |it| it.role == role)
    }

    pub(super) fn find(&self, role: TypeRole, name: &str) -> Outcome<&SurveyedType> {
        self.types(role).find(|it| it.name == name).ok_or_else(|| {
            let noun = format!("{role:?}").to_lowercase();
            let place = if self.is_past { "the history has" } else { "the world has" };
            let is_meant =
                |it: &SurveyedType| it.role == role && (it.name == name || it.rust_name == name);
            let remedy = match self.survey.types().into_iter().find(is_meant) {
                Some(it) if it.name != name => format!("Use its stable name, `{}`", it.name),
                Some(_) => "It holds only what is `saved` or `rewound` in the simulation".into(),
                None => "`world.list_types` lists them".into(),
            };
            Code::Refused.because(format!("{place} no {noun} `{name:.128}`. {remedy}"))
        })
    }

    /// Refuses a type whose values cannot be reached.
    pub(super) fn find_saved(&self, role: TypeRole, name: &str) -> Outcome<&SurveyedType> {
        let found = self.find(role, name)?;
        found.is_saved.then_some(found).ok_or_else(|| {
            Code::Refused.because(format!(
                "`{name}` is known only by name. Declare it `saved` to read, search and edit it"
            ))
        })
    }

    pub(super) fn is_alive(&self, entity: Entity) -> bool {
        self.world.entities().is_alive(entity) && !(self.is_past && entity.is_view())
    }

    pub(super) fn living(&self, Handle(entity): Handle) -> Outcome<Entity> {
        let refusal =
            || Code::Refused.because(format!("the entity {} is not alive", Handle(entity)));
        self.is_alive(entity).then_some(entity).ok_or_else(refusal)
    }

    /// Each with whether it is enabled.
    pub(super) fn components_of(&self, entity: Entity) -> Vec<(TypeName, bool)> {
        let mut components = self.survey.components_of(entity);
        components.retain(|(name, _)| {
            !self.is_past || self.types(TypeRole::Component).any(|it| it.name == *name)
        });
        components
    }

    pub(super) fn value(&self, entity: Entity, component: &str) -> Option<Value> {
        self.world.reflect().get(entity, component, "").ok()
    }

    pub(super) fn name_of(&self, entity: Entity) -> Option<String> {
        match self.has_names.then(|| self.value(entity, NAME))?? {
            Value::String(name) => Some(name),
            _ => None,
        }
    }
}
