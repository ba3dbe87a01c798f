//! A save while it is being read, in either layout: its types, their migrations, and where it failed.

use serde::de::Error;

use super::{
    Decoder, LoadError, Save,
    contents::{Section, describe, describe_field},
    names::{Directory, directory, find, likely, saved_as, scope},
};
use crate::{
    entity::handle::Entity,
    save::codec::{Budget, Notes},
    world::registry::{
        Subject,
        saved::{Migration, Shape, Values},
    },
};

const CHANGED: &str =
    "If the type has changed, raise its `version` and declare a way with `migrate`";

pub(super) struct Decoding<'d> {
    pub(super) decoder: &'d Decoder,
    directory: Directory<'d>,
    pub(super) save: Save,
    /// What is being read, for an error to name.
    pub(super) entity: Option<Entity>,
    pub(super) type_name: Option<String>,
    pub(super) notes: Notes,
    /// What has been passed through the format as a mere text.
    fault: Option<LoadError>,
}

/// The values that a file has under one name and version.
pub(super) struct Reading<'d> {
    subject: &'d Subject,
    migrations: Vec<&'d Migration>,
    pub(super) values: Box<dyn Values>,
}

impl<'d> Decoding<'d> {
    pub(super) fn new(decoder: &'d Decoder) -> Self {
        let save = Save::empty(decoder.memory_limit.unwrap_or(Budget::DEFAULT));
        let notes = Notes::skipping(decoder.skips_unknown);
        let directory = directory(&decoder.subjects);
        Self { decoder, directory, save, entity: None, type_name: None, notes, fault: None }
    }

    /// Puts the fields that were passed over since the last call in the report.
    pub(super) fn list_skipped_fields(&mut self, type_name: impl FnOnce() -> String) {
        let fields = self.notes.take_skipped();
        if !fields.is_empty() {
            let name = type_name();
            self.save.skipped.extend(fields.iter().map(|field| describe_field(field, &name)));
        }
    }

    /// Keeps an error, and gives the one that makes the format stop.
    pub(super) fn fail<E: Error>(&mut self, fault: LoadError) -> E {
        E::custom(self.fault.insert(fault))
    }

    /// Why the reading has stopped.
    pub(super) fn explain(&mut self, cause: String) -> LoadError {
        self.fault.take().unwrap_or_else(|| {
            match (self.save.budget.is_exceeded(), self.type_name.take()) {
                (true, Some(name)) => LoadError::TooLarge(format!("the {name}")),
                (true, None) => LoadError::TooLarge("its entities".into()),
                (false, None) => LoadError::invalid(self.entity, None, cause),
                (false, name) => {
                    LoadError::invalid(self.entity, name, format!("{cause}. {CHANGED}"))
                }
            }
        })
    }

    /// The types among which a name is to be sought. Most are found at once.
    pub(super) fn scope(
        &self,
        noun: &str,
        name: &str,
        version: Option<u32>,
    ) -> Result<&'d [Subject], LoadError> {
        let position = self.directory.get(&(noun, name)).copied();
        let is_current = |it: &&Subject| version.is_none_or(|v| it.facts.versions.current == v);
        match position.map(|at| &self.decoder.subjects[at]).filter(is_current) {
            Some(subject) => Ok(std::slice::from_ref(subject)),
            None => scope(&self.decoder.subjects, noun, name),
        }
    }

    /// `None` if the type is to be skipped.
    pub(super) fn open(
        &mut self,
        noun: &str,
        name: &str,
        version: u32,
    ) -> Result<Option<Reading<'d>>, LoadError> {
        let subjects = self.scope(noun, name, Some(version))?;
        let as_it_is = |subject: &'d Subject| {
            let (own_name, saved) = subject.saved()?;
            ((own_name, subject.facts.versions.current) == (name, version)).then(|| Reading {
                subject,
                migrations: Vec::new(),
                values: saved.no_values(),
            })
        };
        if let Some(reading) = saved_as(subjects, noun).find_map(as_it_is) {
            return Ok(Some(reading));
        }
        let type_name = describe(noun, name);
        for subject in saved_as(subjects, noun) {
            let versions = &subject.facts.versions;
            let is_it = |it: &Migration| (it.name, it.version) == (name, version);
            let Some(first) = versions.migrations.iter().position(is_it) else { continue };
            let broken = |cause| LoadError::invalid(None, Some(type_name), cause);
            let migrations = versions.chain(first).map_err(broken)?;
            return Ok(Some(Reading { subject, values: (migrations[0].no_values)(), migrations }));
        }
        match find(subjects, noun, name).map(|subject| subject.facts.versions.current) {
            Some(current) => Err(LoadError::Version { type_name, found: version, current }),
            None if self.decoder.skips_unknown => {
                self.save.skipped.push(type_name);
                Ok(None)
            }
            None => Err(LoadError::unknown(
                self.entity,
                type_name,
                likely(&self.decoder.subjects, noun, name),
            )),
        }
    }
}

impl Reading<'_> {
    /// Brings the values to the current version.
    pub(super) fn into_section(self, shape: Shape, budget: &Budget) -> Result<Section, LoadError> {
        let mut values = self.values;
        for Migration { name, no_values, convert, .. } in self.migrations {
            if !budget.spend(values.count(), convert(no_values()).item_size()) {
                return Err(LoadError::TooLarge(format!("the {}", describe(shape.noun(), name))));
            }
            values = convert(values);
        }
        Ok(Section { subject: self.subject.clone(), shape, values })
    }
}
