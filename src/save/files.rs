//! Saves at a path, whose ending picks the format.

use std::{fs, io::Write, path::Path};

use atomic_write_file::AtomicWriteFile;
use serde::{Serialize, de::DeserializeSeed};

use super::{
    Decoder, Load, LoadError, LoadReport, Save, SaveError,
    by_entity::{ByEntity, One, Plan},
    contents::Section,
    decoding::Decoding,
    fit::length_for,
    names::directory,
};
use crate::world::registry::saved::Trial;

#[derive(Clone, Copy)]
enum Text {
    Json,
    Ron,
}

impl Text {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Self::Json),
            "ron" => Some(Self::Ron),
            _ => None,
        }
    }

    fn write(self, value: &(impl Serialize + ?Sized)) -> Result<String, String> {
        // One line for each component, and the same on every platform.
        let lines = ron::ser::PrettyConfig::new().depth_limit(3).new_line("\n".into());
        match self {
            Self::Json => serde_json::to_string_pretty(value).map_err(|error| error.to_string()),
            Self::Ron => {
                ron::ser::to_string_pretty(value, lines).map_err(|error| error.to_string())
            }
        }
    }

    fn read(
        self,
        text: &str,
        seed: impl for<'de> DeserializeSeed<'de, Value = ()>,
    ) -> Result<(), String> {
        match self {
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(text);
                seed.deserialize(&mut from).and_then(|()| from.end()).map_err(|it| it.to_string())
            }
            Self::Ron => {
                ron::Options::default().from_str_seed(text, seed).map_err(|it| it.to_string())
            }
        }
    }

    fn decode(self, decoder: &Decoder, text: &str) -> Result<Save, LoadError> {
        decoder.decode_by(|decoding| self.read(text, decoding))
    }

    /// The digest of what the format gives back for a value in its plain form.
    fn trip(self, section: &Section, nth: usize, decoding: &Decoding<'_>) -> Option<u64> {
        let (text, mut back) =
            (self.write(section.values.get(nth)), section.operations().no_values());
        self.read(&text.ok()?, One::new(&mut *back, false, decoding)).ok()?;
        back.digest(0).ok()
    }
}

impl Save {
    /// Writes JSON to a path that ends in `.json`, RON to one in `.ron`, and [bytes](Self::to_bytes) to any other.
    ///
    /// A file that is there is replaced in one step, once the new one has reached the disk. Each value
    /// is read back first, so one that would not load is an error here.
    ///
    /// If the path is a symbolic link, the file behind it is replaced.
    pub fn to_file(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        let bytes = match Text::of(path) {
            Some(format) => self.to_text(format)?.into_bytes(),
            None => self.to_bytes()?,
        };
        // Or a symbolic link would itself be replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let written = AtomicWriteFile::open(target).and_then(|mut file| {
            file.write_all(&bytes)?;
            file.commit()
        });
        written.map_err(|error| SaveError::File(path.into(), error))
    }

    fn to_text(&self, format: Text) -> Result<String, SaveError> {
        self.sections.iter().try_for_each(|section| self.check_template(section))?;
        let subjects = self.sections.iter().map(|section| section.subject.clone()).collect();
        let decoder = Decoder { subjects, skips_unknown: false, memory_limit: Some(u64::MAX) };
        // Most saves need no value in its exact form, so each is tried alone only if the whole fails.
        let mut plan = Plan::default();
        let (text, demand) = self.try_text(format, &plan, &decoder).or_else(|_| {
            let decoding = Decoding::new(&decoder);
            plan = self.plan(&mut Trial::new(), |section, nth, (digest, _)| {
                format.trip(section, nth, &decoding) == Some(digest)
            })?;
            self.try_text(format, &plan, &decoder)
        })?;
        plan.padding = length_for(demand);
        match plan.padding {
            0 => Ok(text + "\n"),
            _ => Ok(format.write(&ByEntity(self, &plan)).map_err(SaveError::anywhere)? + "\n"),
        }
    }

    /// The text, if it loads as this save, and the memory limit that it then needs.
    fn try_text(
        &self,
        format: Text,
        plan: &Plan,
        decoder: &Decoder,
    ) -> Result<(String, u64), SaveError> {
        let text = format.write(&ByEntity(self, plan)).map_err(SaveError::anywhere)?;
        let mut back = format.decode(decoder, &text).map_err(|error| match error {
            LoadError::Invalid { entity, type_name, cause, .. } => {
                let cause = format!("it could not be read back: {cause}");
                SaveError::Unwritable { entity, type_name, cause }
            }
            other => SaveError::anywhere(other),
        })?;
        let (directory, mut end) = (directory(&decoder.subjects), 0);
        for read in &mut back.sections {
            // The decoder has the types of the sections, in their order.
            let written =
                directory.get(&(read.shape.noun(), read.name())).map(|&at| &self.sections[at]);
            let Some(section @ Section { values, .. }) = written else { continue };
            let has_changed = |&nth: &usize| {
                let found = read.values.digest(nth);
                let on_purpose = || values.check(nth, &mut Trial::new()).map(|it| it.0);
                found != values.digest(nth) && found != on_purpose()
            };
            if let Some(nth) = (0..values.count().min(read.values.count())).find(has_changed) {
                let cause = "the text would load as another value. Use a binary save";
                return Err(self.unwritable(section, nth, cause));
            }
            read.map_handles(&mut |handle| Trial::note(&mut end, handle));
        }
        let trial = Trial { budget: back.budget, end, map_handles: None };
        Ok((text, self.demand_of_a_load(&trial)))
    }
}

impl Decoder {
    /// From a file, as [`Save::to_file`] writes it. Text is UTF-8, or UTF-16 with a byte order mark.
    pub fn decode_file(&self, path: impl AsRef<Path>) -> Result<Save, LoadError> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|error| LoadError::File(path.into(), error))?;
        let decoded = Text::of(path).map(|format| match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => format.decode(self, &text),
            (_, encoding, true) => {
                let cause = format!("it is not {} text. Save it as UTF-8", encoding.name());
                Err(LoadError::invalid(None, None, cause))
            }
        });
        decoded.unwrap_or_else(|| self.decode_bytes(&bytes)).map_err(|error| error.in_file(path))
    }
}

impl<const IS_MERGE: bool> Load<'_, IS_MERGE> {
    /// From a file, as [`Decoder::decode_file`] reads it.
    pub fn from_file(self, path: impl AsRef<Path>) -> Result<LoadReport, LoadError> {
        let save = self.decoder.decode_file(&path)?;
        self.from_save(save).map_err(|error| error.in_file(path.as_ref()))
    }
}
