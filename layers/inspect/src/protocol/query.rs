//! Finding entities, a page at a time.
//!
//! Masks answer for components. A search by name or by value has to read every candidate, so it runs on the
//! twin where a snapshot has all that it reads, and otherwise on the game in slices between frames.

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnstile_ecs::{Value, hibitset::BitSet, prelude::*, reflect::TypeRole, storage::ones};

use super::{
    look::MOST_TYPES,
    params::{Json, Schema, at_most, field_path, params},
    view::{Moment, View},
};
use crate::{
    fault::{Code, Outcome},
    fields,
    inputs::TypeName,
    service::Service,
    target::{Handle, NAME},
};

const WORD: usize = usize::BITS as usize;
const MOST_CONDITIONS: usize = 16;
/// A search that has to read more candidates than this is worth a restore of the twin.
const WORTH_THE_TWIN: usize = 4096;

params!(Data {
    /// Components that the entities must have, and whose values are wanted.
    components: Option<Vec<String>>,
    /// Components whose values are wanted where they are there, or "all".
    option: Option<Optional>,
    /// Components of which to say whether they are there.
    has: Option<Vec<String>>,
});

params!(Filter {
    /// Components that the entities must have. Disabled and dormant ones count.
    with: Option<Vec<String>>,
    /// Components that they must not have.
    without: Option<Vec<String>>,
    /// Text that their `Name` must contain, in any case.
    name: Option<String>,
    /// Conditions on their values, all of which must hold.
    r#where: Option<Vec<Comparison>>,
});

params!(Comparison {
    /// The name of a component.
    component: String,
    /// A field of it.
    path: Option<String>,
    /// How to compare. `~` finds text in a string, or an item in a list.
    op: Operator,
    /// What to compare it with.
    value: Value,
});

params!(Query + looks + pages {
    /// What to give of each entity.
    data: Option<Data>,
    /// Which entities to give.
    filter: Option<Filter>,
    /// Whether an unknown component, or a field that no candidate has, fails the call in place of matching nothing.
    strict: Option<bool>,
});

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a list of components, or \"all\"")]
enum Optional {
    All(All),
    Some(Vec<String>),
}

#[derive(Clone, Deserialize)]
enum All {
    #[serde(rename = "all")]
    All,
}

impl Schema for Optional {
    fn schema() -> Json {
        json!({ "oneOf": [{ "const": "all" }, Vec::<String>::schema()] })
    }
}

#[derive(Clone, Copy, Deserialize)]
enum Operator {
    #[serde(rename = "=", alias = "==")]
    Equal,
    #[serde(rename = "!=")]
    Unequal,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "~")]
    Contains,
}

impl Schema for Operator {
    fn schema() -> Json {
        json!({ "enum": ["=", "!=", "<", "<=", ">", ">=", "~"] })
    }
}

impl Operator {
    fn holds(self, found: &Value, given: &Value) -> bool {
        let order = order(found, given);
        match (self, found) {
            (Self::Equal, _) => order == Some(Ordering::Equal),
            (Self::Unequal, _) => order != Some(Ordering::Equal),
            (Self::Less, _) => order.is_some_and(Ordering::is_lt),
            (Self::AtMost, _) => order.is_some_and(Ordering::is_le),
            (Self::Greater, _) => order.is_some_and(Ordering::is_gt),
            (Self::AtLeast, _) => order.is_some_and(Ordering::is_ge),
            (Self::Contains, Value::List(items)) => {
                items.iter().any(|it| Self::Equal.holds(it, given))
            }
            (Self::Contains, _) => found
                .as_str()
                .zip(given.as_str())
                .is_some_and(|(text, part)| text.to_lowercase().contains(&part.to_lowercase())),
        }
    }
}

/// `part` is in lower case, and not empty.
fn contains(text: &str, part: &str) -> bool {
    match text.is_ascii() {
        true => {
            text.as_bytes().windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes()))
        }
        false => text.to_lowercase().contains(part),
    }
}

fn order(found: &Value, given: &Value) -> Option<Ordering> {
    match (found, given) {
        (Value::Integer(found), Value::Integer(given)) => Some(found.cmp(given)),
        // An `f32` that was given 0.1 is to equal 0.1.
        (Value::Float(found), Value::Float(given)) if *found == f64::from(*given as f32) => {
            Some(Ordering::Equal)
        }
        (Value::String(found) | Value::Variant(found, _), Value::String(given)) => {
            Some(found.cmp(given))
        }
        (Value::Entity(found), Value::String(given)) => {
            (Handle(*found).to_string() == *given).then_some(Ordering::Equal)
        }
        _ if fields::same(found, given) => Some(Ordering::Equal),
        _ => found.as_f64()?.partial_cmp(&given.as_f64()?),
    }
}

#[derive(Clone)]
struct Search {
    with: Vec<String>,
    without: Vec<String>,
    /// In lower case.
    name: Option<String>,
    comparisons: Vec<Comparison>,
    page: Range<usize>,
    /// The candidates that have not been read yet, a word at a time from `next_word` on.
    words: Vec<usize>,
    next_word: usize,
    total: usize,
    found: Vec<Entity>,
    /// For each comparison that has been made, whether some candidate had its field.
    has_field: [Option<bool>; MOST_CONDITIONS],
    is_strict: bool,
}

fn word_of(mask: &BitSet, word: usize) -> usize {
    mask.layer0_as_slice().get(word).copied().unwrap_or(0)
}

impl Search {
    fn new(page: Range<usize>) -> Self {
        let (with, without, name, comparisons, words, next_word, total, found) = Default::default();
        let (has_field, is_strict) = Default::default();
        Self {
            with,
            without,
            name,
            comparisons,
            page,
            words,
            next_word,
            total,
            found,
            has_field,
            is_strict,
        }
    }

    fn select(&mut self, view: &View<'_>) {
        self.words = view.survey.entities().layer0_as_slice().to_vec();
        (self.next_word, self.total, self.found) = (0, 0, Vec::new());
        if view.is_past {
            self.leave_out(view.world.entities().view_mask());
        }
        for name in &self.with {
            let is_known = view.find(TypeRole::Component, name).is_ok();
            let holders = if is_known { view.survey.holders(name) } else { BitSet::new() };
            self.words
                .iter_mut()
                .enumerate()
                .for_each(|(word, bits)| *bits &= word_of(&holders, word));
        }
        for name in
            self.without.clone().iter().filter(|it| view.find(TypeRole::Component, it).is_ok())
        {
            self.leave_out(&view.survey.holders(name));
        }
    }

    fn leave_out(&mut self, mask: &BitSet) {
        self.words
            .iter_mut()
            .zip(mask.layer0_as_slice())
            .for_each(|(bits, theirs)| *bits &= !theirs);
    }

    fn reads_values(&self) -> bool {
        self.name.is_some() || !self.comparisons.is_empty()
    }

    fn suits_the_twin(&self, view: &View<'_>) -> bool {
        let is_rewound =
            |name: &String| view.find(TypeRole::Component, name).is_ok_and(|it| it.is_rewound);
        let entities = view.world.entities();
        self.reads_values()
            && self.words.iter().map(|bits| bits.count_ones() as usize).sum::<usize>()
                > WORTH_THE_TWIN
            && self.with.iter().chain(&self.without).all(is_rewound)
            && self
                .words
                .iter()
                .zip(entities.view_mask().layer0_as_slice())
                .all(|(own, views)| own & views == 0)
    }

    fn accepts(
        &mut self,
        view: &View<'_>,
        names: Option<&ReadStorage<'_, Name>>,
        entity: Entity,
    ) -> bool {
        let holds = |(it, has_field): (&Comparison, &mut Option<bool>)| {
            let found = view.world.reflect().get(
                entity,
                &it.component,
                it.path.as_deref().unwrap_or_default(),
            );
            *has_field.get_or_insert(false) |= found.is_ok();
            found.is_ok_and(|found| it.op.holds(&found, &it.value))
        };
        // The storage is much quicker, but hides a name that is disabled or dormant.
        let is_in_name = |part: &String| match names.and_then(|names| names.get(entity)) {
            Some(name) => contains(name, part),
            None => view.name_of(entity).is_some_and(|name| contains(&name, part)),
        };
        self.name.iter().all(is_in_name)
            && self.comparisons.iter().zip(&mut self.has_field).all(holds)
    }

    /// Returns whether it has read all the candidates.
    fn go_on(&mut self, view: &View<'_>, slice: Duration) -> bool {
        let (start, entities, reads_values) =
            (Instant::now(), view.world.entities(), self.reads_values());
        let names = view.has_names.then(|| view.world.read_storage::<Name>());
        while let Some(&bits) = self.words.get(self.next_word) {
            let (first, count) = (self.next_word * WORD, bits.count_ones() as usize);
            self.next_word += 1;
            if count == 0
                || !reads_values
                    && (self.total + count <= self.page.start || self.total >= self.page.end)
            {
                self.total += count;
                continue;
            }
            for entity in ones(bits).map(|bit| entities.entity((first + bit) as u32)) {
                if self.accepts(view, names.as_ref(), entity) {
                    self.found.extend(self.page.contains(&self.total).then_some(entity));
                    self.total += 1;
                }
            }
            if reads_values && start.elapsed() > slice {
                break;
            }
        }
        self.next_word == self.words.len()
    }

    /// All the candidates have been read.
    fn rows(&self, view: &View<'_>, data: &Data) -> Outcome<Rows> {
        match self.comparisons.iter().zip(self.has_field).find(|it| it.1 == Some(false)) {
            Some((Comparison { component, path, .. }, _)) if self.is_strict => {
                let path = path.as_deref().unwrap_or_default();
                Err(Code::Refused.because(format!("no `{component}` has a field `{path:.128}`")))
            }
            _ => Ok(data.rows(view, &self.found, self.total)),
        }
    }

    fn finish(mut self, view: &View<'_>) -> Self {
        self.select(view);
        self.go_on(view, Duration::MAX);
        self
    }
}

#[derive(Serialize)]
pub(super) struct Rows {
    total: usize,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    entity: Handle,
    name: Option<String>,
    /// The names of all its components.
    types: Vec<TypeName>,
    disabled: Vec<TypeName>,
    dormant: bool,
    children: usize,
    components: BTreeMap<TypeName, Value>,
    has: BTreeMap<String, bool>,
}

impl Data {
    const NONE: Self = Self { components: None, option: None, has: None };

    fn wants(&self, component: &str) -> bool {
        let is_in = |names: &Vec<String>| names.iter().any(|it| it == component);
        self.components.iter().any(is_in)
            || self
                .option
                .iter()
                .any(|it| if let Optional::Some(names) = it { is_in(names) } else { true })
    }

    fn rows(&self, view: &View<'_>, entities: &[Entity], total: usize) -> Rows {
        let row = |&entity: &Entity| {
            let own = view.components_of(entity);
            let wanted = own.iter().filter(|it| self.wants(&it.0));
            let has = |name: &String| (name.clone(), own.iter().any(|it| it.0 == *name));
            Row {
                entity: Handle(entity),
                name: view.name_of(entity),
                types: own.iter().map(|it| it.0.clone()).collect(),
                disabled: own.iter().filter(|it| !it.1).map(|it| it.0.clone()).collect(),
                dormant: view.world.entities().is_dormant(entity),
                children: view.survey.sources("ChildOf", entity, 0..0).total,
                components: wanted
                    .filter_map(|it| Some((it.0.clone(), view.value(entity, &it.0)?)))
                    .collect(),
                has: self.has.iter().flatten().map(has).collect(),
            }
        };
        Rows { total, rows: entities.iter().filter(|&&it| view.is_alive(it)).map(row).collect() }
    }
}

/// What a search has come to on the game's thread.
enum Progress {
    Done(Rows),
    Unfinished(Search),
    ForTheTwin(Search),
}

pub(super) fn query(service: &Service, params: Query) -> Outcome<Rows> {
    let (moment, data) = (params.moment(), params.data.clone().unwrap_or(Data::NONE));
    let mut search =
        Search { is_strict: params.strict == Some(true), ..Search::new(params.page()?) };
    if let Some(Filter { with, without, name, r#where }) = params.filter {
        (search.with, search.without) = (with.unwrap_or_default(), without.unwrap_or_default());
        search.name = name.filter(|it| !it.is_empty()).map(|it| it.to_lowercase());
        search.comparisons = r#where.unwrap_or_default();
    }
    at_most("where", search.comparisons.len(), MOST_CONDITIONS)?;
    search.comparisons.iter_mut().for_each(|it| it.path = Some(field_path(it.path.as_deref())));
    search.with.extend(data.components.iter().flatten().cloned());
    search.with.extend(search.comparisons.iter().map(|it| it.component.clone()));
    let optional = if let Some(Optional::Some(names)) = &data.option { &names[..] } else { &[] };
    let named =
        search.with.iter().chain(&search.without).chain(optional).chain(data.has.iter().flatten());
    let named = Vec::from_iter(named.cloned());
    at_most("components", named.len(), MOST_TYPES)?;
    search.with.extend(search.name.as_ref().map(|_| NAME.to_owned()));
    let check = move |view: &View<'_>, search: &Search| {
        let mut named = named.iter().filter(|_| search.is_strict);
        named.try_for_each(|name| view.find(TypeRole::Component, name).map(drop))?;
        search.comparisons.iter().try_for_each(|it| {
            match view.find(TypeRole::Component, &it.component) {
                Ok(known) if !known.is_saved => Err(Code::Refused.because(format!(
                    "`{}` has no values to compare. Declare it `saved`",
                    known.name
                ))),
                _ => Ok(()),
            }
        })
    };

    if moment.frame.is_some() || moment.step.is_some() {
        return moment.look(service, move |view| {
            check(view, &search)?;
            search.finish(view).rows(view, &data)
        });
    }
    let (latest, own_data) = (service.history.lock().get(None).ok(), data.clone());
    let has_history = latest.is_some();
    let mut progress = service.in_game(move |runner, game| {
        let view = View::of(game.world(), false);
        check(&view, &search)?;
        search.select(&view);
        // A paused game has time to spare, and may have been edited since its latest snapshot.
        Ok(match has_history && !runner.progress.is_paused && search.suits_the_twin(&view) {
            true => Progress::ForTheTwin(search),
            false => advance(search, &view, runner.slice(), &own_data)?,
        })
    })?;
    loop {
        let data = data.clone();
        progress = match progress {
            Progress::Done(rows) => return Ok(rows),
            Progress::Unfinished(search) => service.in_game(move |runner, game| {
                advance(search, &View::of(game.world(), false), runner.slice(), &data)
            })?,
            Progress::ForTheTwin(search) => {
                let (frame, copy) = (service.history.lock().get(None)?, search.clone());
                let found = service.in_twin(move |twin| {
                    Ok(copy.finish(&View::of(twin.go_to(frame.end()?)?, true)))
                });
                // The game can still do it if the twin cannot.
                Progress::Unfinished(found.unwrap_or(search))
            }
        };
    }
}

fn advance(mut search: Search, view: &View<'_>, slice: Duration, data: &Data) -> Outcome<Progress> {
    match search.go_on(view, slice) {
        true => search.rows(view, data).map(Progress::Done),
        false => Ok(Progress::Unfinished(search)),
    }
}

params!(ListChildren + looks + pages {
    /// The parent, unless the entities that have none are wanted.
    entity: Option<Handle>,
});

pub(super) fn list_children(service: &Service, params: ListChildren) -> Outcome<Rows> {
    let (moment, page): (Moment, _) = (params.moment(), params.page()?);
    moment.look(service, move |view| {
        if let Some(Handle(parent)) = params.entity {
            let children = view.survey.sources("ChildOf", parent, page);
            let found = Vec::from_iter(children.links.iter().map(|it| it.0));
            return Ok(Data::NONE.rows(view, &found, children.total));
        }
        let mut roots = Search::new(page);
        roots.select(view);
        roots.leave_out(&view.survey.linked("ChildOf"));
        roots.go_on(view, Duration::MAX);
        Ok(Data::NONE.rows(view, &roots.found, roots.total))
    })
}
