//! The self-describing layout, in which no key depends on another.
//!
//! ```text
//! format      1
//! entities    { "12v1": { "position": value, "hp@2": value, "@disabled": ["hp"], "@dormant": true } }
//! links       { type: [ [{ source, target, rank }, value] ] }
//! resources   { type: value }
//! events      { type: [marks, [value]] }
//! locals      { type: [ [{ schedule, system }, value] ] }
//! dead        [ "7v2" ]
//! progress    frames, groups, cursors and clocks
//! allocator   advice
//! ```

mod gather;
mod read;
mod write;

pub(super) use self::{read::ReadByEntity, write::ByEntity};

const DISABLED: &str = "@disabled";
const DORMANT: &str = "@dormant";

/// The key of each role but the components', and its noun.
const ROLES: [(&str, &str); 4] =
    [("links", "relation"), ("resources", "resource"), ("events", "event"), ("locals", "local")];

/// The first version goes without saying, unless the name could then be misread.
fn key_of(name: &str, version: u32) -> String {
    if version == 1 && !name.contains('@') { name.into() } else { format!("{name}@{version}") }
}

fn name_and_version(key: &str) -> (&str, u32) {
    let split =
        key.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
    split.unwrap_or((key, 1))
}
