//! The self-describing layout, in which no key depends on another.
//!
//! ```text
//! format      2
//! allowance   padding, if the rest is too short for the memory that it takes
//! entities    { "12v1": { "position": value, "hp@2": value, "@disabled": ["hp"], "@dormant": true } }
//! links       { type: [ [{ source, target, rank }, value] ] }
//! resources   { type: value }
//! events      { type: [marks, [value]] }
//! locals      { type: [ [{ schedule, system }, value] ] }
//! known       the types that the writer knew and has no value of
//! dead        [ "7v2" ]
//! progress    frames, groups, cursors and clocks
//! allocator   advice
//! ```
//!
//! A value that the format cannot hold is written as its `Value`, under a key such as `"hp@2:exact"`.

mod gather;
mod plan;
mod read;
mod write;

#[cfg(feature = "save-files")]
pub(super) use self::read::One;
pub(super) use self::{plan::Plan, read::ReadByEntity, write::ByEntity};

const DISABLED: &str = "@disabled";
const DORMANT: &str = "@dormant";
const EXACT: &str = ":exact";

/// The key of each role but the components', and its noun.
const ROLES: [(&str, &str); 4] =
    [("links", "relation"), ("resources", "resource"), ("events", "event"), ("locals", "local")];

/// What a type's values go under.
#[derive(Clone, Copy)]
struct Key<'a> {
    name: &'a str,
    version: u32,
    is_exact: bool,
}

impl<'a> Key<'a> {
    fn parse(key: &'a str) -> Self {
        let split = key.rsplit_once('@').and_then(|(name, rest)| {
            let version = rest.strip_suffix(EXACT).unwrap_or(rest).parse().ok()?;
            Some(Self { name, version, is_exact: rest.ends_with(EXACT) })
        });
        split.unwrap_or(Self { name: key, version: 1, is_exact: false })
    }

    /// The first version goes without saying, unless the name could then be misread.
    fn spell(self) -> String {
        let Self { name, version, is_exact } = self;
        match is_exact {
            true => format!("{name}@{version}{EXACT}"),
            false if version == 1 && !name.contains('@') => name.into(),
            false => format!("{name}@{version}"),
        }
    }
}
