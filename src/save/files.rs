//! Saves at a path, whose ending picks the format.

use std::{fs, io::Write, path::Path};

use atomic_write_file::AtomicWriteFile;
use serde::de::DeserializeSeed;

use super::{Decoder, Load, LoadError, LoadReport, Save, SaveError};
use crate::save::portable::Value;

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

    fn write(self, save: &Save) -> Result<String, String> {
        // One line for each component, and the same on every platform.
        let lines = ron::ser::PrettyConfig::new().depth_limit(3).new_line("\n".into());
        match self {
            Self::Json => serde_json::to_string_pretty(save).map_err(|error| error.to_string()),
            Self::Ron => ron::ser::to_string_pretty(save, lines).map_err(|error| error.to_string()),
        }
    }

    fn read(self, decoder: &Decoder, text: &str) -> Result<Save, LoadError> {
        decoder.decode_by(|decoding| match self {
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(text);
                decoding
                    .deserialize(&mut from)
                    .and_then(|()| from.end())
                    .map_err(|it| it.to_string())
            }
            Self::Ron => {
                ron::Options::default().from_str_seed(text, decoding).map_err(|it| it.to_string())
            }
        })
    }
}

impl Save {
    /// Writes JSON to a path that ends in `.json`, RON to one in `.ron`, and postcard to any other.
    ///
    /// A file that is there is replaced in one step, once the new one has reached the disk. Text is
    /// read back first, so what the format cannot hold, such as a NaN in JSON, is an error here.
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
        let unwritable =
            |entity, type_name, cause| SaveError::Unwritable { entity, type_name, cause };
        let text = format.write(self).map_err(|cause| unwritable(None, None, cause))?;
        let subjects = self.sections.iter().map(|section| section.subject.clone()).collect();
        match format
            .read(&Decoder { subjects, skips_unknown: false, memory_limit: u64::MAX }, &text)
        {
            Ok(back) if matches!(format, Text::Json) => {
                self.check_nulls(&back).map(|()| text + "\n")
            }
            Ok(_) => Ok(text + "\n"),
            Err(LoadError::Invalid { entity, type_name, cause }) => {
                Err(unwritable(entity, type_name, format!("it could not be read back: {cause}")))
            }
            Err(other) => Err(unwritable(None, None, other.to_string())),
        }
    }

    /// An `Option` takes JSON's `null` without complaint, whatever was written as that.
    fn check_nulls(&self, back: &Self) -> Result<(), SaveError> {
        for read in &back.sections {
            let written = self.sections.iter().find(|it| it.subject.id == read.subject.id);
            let Some(written) = written else { continue };
            let has_lost = |&nth: &usize| {
                let before = Value::count_false_nulls(written.values.get(nth));
                before > 0 && Value::count_false_nulls(read.values.get(nth)) < before
            };
            if let Some(nth) = (0..written.values.count().min(read.values.count())).find(has_lost) {
                return Err(SaveError::Unwritable {
                    entity: written.shape.owner(nth, &self.entities),
                    type_name: Some(written.describe()),
                    cause: "JSON would give `None` back for a NaN, an infinity, or a `Some` of a \
                        `None` or a unit. Use RON or a binary format"
                        .into(),
                });
            }
        }
        Ok(())
    }
}

impl Decoder {
    /// From a file, as [`Save::to_file`] writes it. Text is UTF-8, or UTF-16 with a byte order mark.
    pub fn decode_file(&self, path: impl AsRef<Path>) -> Result<Save, LoadError> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|error| LoadError::File(path.into(), error))?;
        let Some(format) = Text::of(path) else { return self.decode_bytes(&bytes) };
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => format.read(self, &text),
            (_, encoding, true) => {
                let cause = format!("it is not {} text. Save it as UTF-8", encoding.name());
                Err(LoadError::invalid(None, None, cause))
            }
        }
    }
}

impl<const IS_MERGE: bool> Load<'_, IS_MERGE> {
    /// From a file, as [`Decoder::decode_file`] reads it.
    pub fn from_file(self, path: impl AsRef<Path>) -> Result<LoadReport, LoadError> {
        self.decoder.decode_file(path).and_then(|save| self.from_save(save))
    }
}
