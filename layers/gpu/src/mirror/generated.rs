//! What `#[derive(Mirrored)]` builds on. It may change in any release.

#![allow(missing_docs)]

use bytemuck::Pod;

pub use bytemuck::must_cast as cast;

pub const fn is_aligned(offset: usize, align: usize) -> bool {
    offset.is_multiple_of(align) && offset.is_multiple_of(4)
}

pub const fn words(bytes: usize) -> usize {
    bytes / 4
}

#[inline(always)]
pub fn put<B: Pod>(row: &mut [u32], offset: usize, bits: B) {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(row);
    bytes[offset..][..size_of::<B>()].copy_from_slice(bytemuck::bytes_of(&bits));
}

pub fn structs(name: &str, members: &[(&str, &str)], once: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (suffix, members) in [("", members), ("Once", once)] {
        if !members.is_empty() {
            text += &format!("struct {name}{suffix} {{\n");
            text.extend(members.iter().map(|(member, ty)| format!("    {member}: {ty},\n")));
            text += "}\n";
        }
    }
    text
}
