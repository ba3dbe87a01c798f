//! The list of its types that each side sends, and what the other makes of it.

use turnstile_ecs::{World, world::meet_attached};

use super::{Declared, Role, Schema, Type};
use crate::{
    limits::{MAX_NAME_BYTES, MAX_TYPES},
    reason::Reason,
    wire::{Reader, message, put_bytes, put_number},
};

const PROTOCOL: u64 = 2;
/// By [`Role`].
const NOUNS: [&str; 7] =
    ["component", "resource", "relation", "reliable event", "unreliable event", "call", "input"];
const NAMED_DIFFERENCES: usize = 8;

struct Entry {
    name: String,
    role: usize,
    is_owner_only: bool,
    sender: u8,
    fingerprint: u64,
}

impl Entry {
    fn is(&self, own: &Type) -> bool {
        self.role == own.role as usize && self.name == own.name
    }
}

fn sender_code(own: &Type) -> u8 {
    own.sender.map_or(0, |side| 1 + side as u8)
}

/// The other side's types, by its numbers.
#[derive(Default)]
pub(crate) struct Manifest {
    entries: Vec<Entry>,
    own_numbers: Vec<Option<usize>>,
}

impl Manifest {
    /// The message that lists a schema's types.
    pub fn write(schema: &Schema) -> Vec<u8> {
        let mut out = vec![message::TYPES];
        put_number(&mut out, PROTOCOL);
        put_number(&mut out, schema.types.len() as u64);
        for it in &schema.types {
            put_bytes(&mut out, it.name.as_bytes());
            out.extend([it.role as u8, it.is_owner_only.into(), sender_code(it)]);
            put_number(&mut out, it.fingerprint.into());
        }
        out
    }

    pub fn read(reader: &mut Reader<'_>, schema: &Schema) -> Result<Self, Reason> {
        let theirs = reader.number()?;
        if theirs != PROTOCOL {
            return Err(Reason::TypesDiffer(format!(
                "one side speaks version {PROTOCOL} of turnstile-net's protocol, and the other version {theirs}"
            )));
        }
        let entries = (0..reader.at_most(MAX_TYPES)?).map(|_| {
            let name = String::from_utf8_lossy(reader.bytes(MAX_NAME_BYTES)?);
            Ok(Entry {
                name: name.replace(char::is_control, " "),
                role: reader.at_most(Role::Input as usize)?,
                is_owner_only: reader.byte()? != 0,
                sender: reader.byte()?,
                fingerprint: reader.number()?,
            })
        });
        let mut manifest = Self { entries: entries.collect::<Result<_, _>>()?, ..Self::default() };
        manifest.resolve(schema);
        Ok(manifest)
    }

    /// Call it when the schema has grown.
    pub fn resolve(&mut self, schema: &Schema) {
        let find = |entry: &Entry| schema.types.iter().position(|own| entry.is(own));
        self.own_numbers = self.entries.iter().map(find).collect();
    }

    /// Takes in the listed types that this side's derives declare. If any would still be lacking, it
    /// takes in none, so that a peer that will be refused changes nothing.
    pub fn adopt(&mut self, world: &mut World, schema: &mut Schema) -> Result<(), Reason> {
        self.resolve(schema);
        let unknown = self.entries.iter().zip(&self.own_numbers).filter(|(_, own)| own.is_none());
        let unknown = Vec::from_iter(unknown.map(|(entry, _)| entry));
        let inputs = unknown.iter().filter(|it| it.role == Role::Input as usize).count();
        if unknown.is_empty()
            || inputs + usize::from(schema.input().is_some()) > 1
            || unknown.len() + schema.types.len() > MAX_TYPES
        {
            return Ok(());
        }
        let place = |name: Option<&str>, own: &Declared| {
            unknown.iter().position(|it| {
                (Some(&*it.name), it.role) == (name, own.role as usize)
                    && it.fingerprint == u64::from((own.fingerprint)())
            })
        };
        let mut is_linked = vec![false; unknown.len()];
        _ = meet_attached(world, |name, own| {
            place(name, own).into_iter().for_each(|it| is_linked[it] = true);
            false
        });
        if !is_linked.contains(&false) {
            meet_attached(world, |name, own| place(name, own).is_some())
                .map_err(Reason::TypesDiffer)?;
            schema.refresh(world);
            self.resolve(schema);
        }
        Ok(())
    }

    /// Whether this side has a type that is not listed.
    pub fn lacks_any_of(&self, schema: &Schema) -> bool {
        schema.types.iter().any(|own| !self.entries.iter().any(|entry| entry.is(own)))
    }

    /// This side's number for one of the other's.
    pub fn own_number(&self, theirs: u64) -> Option<usize> {
        *self.own_numbers.get(usize::try_from(theirs).ok()?)?
    }

    /// How a client's types differ from the server's, if they do.
    pub fn difference(&self, server: &Schema) -> Option<String> {
        let mut found = Vec::new();
        for own in &server.types {
            let how = match self.entries.iter().find(|entry| entry.is(own)) {
                None => "is only on the server",
                Some(it) if it.fingerprint != u64::from(own.fingerprint) => "has other fields",
                Some(it) if it.is_owner_only != own.is_owner_only => "is owner-only on one side",
                Some(it) if it.sender != sender_code(own) => "goes in another direction",
                Some(_) => continue,
            };
            found.push(format!("{} `{}` {how}", NOUNS[own.role as usize], own.name));
        }
        for (it, _) in self.entries.iter().zip(&self.own_numbers).filter(|(_, own)| own.is_none()) {
            found.push(format!("{} `{}` is only on the client", NOUNS[it.role], it.name));
        }
        if let Some(more @ 1..) = found.len().checked_sub(NAMED_DIFFERENCES) {
            found.truncate(NAMED_DIFFERENCES);
            found.push(format!("and {more} more"));
        }
        (!found.is_empty()).then(|| found.join(", "))
    }
}
