//! Binary saves that have been damaged by chance.

use turnstile_ecs::{Decoder, prelude::*};

use crate::{
    formats::{Format, assert_says},
    game::{Gold, Height, Portal},
};

/// The parts of a small save, as they are before compression.
pub fn only_block(save: &[u8]) -> Vec<u8> {
    let (_, _, _, body): ([u8; 4], u32, bool, &[u8]) = postcard::from_bytes(save).unwrap();
    let (len, stored): (usize, &[u8]) = postcard::from_bytes(body).unwrap();
    if stored.len() == len {
        stored.into()
    } else {
        lz4_flex::block::decompress(stored, len).unwrap()
    }
}

/// A save of these parts, with the right checksum.
pub fn sealed(block: &[u8]) -> Vec<u8> {
    let mut body = postcard::to_allocvec(&(block.len(), block, 0_u8)).unwrap();
    body.extend(crc32fast::hash(&body).to_le_bytes());
    postcard::to_allocvec(&(*b"TSAV", 2_u32, true, body)).unwrap()
}

fn chain() -> World {
    let mut world = World::new();
    let mut last = world.spawn(Gold(0));
    for n in 0..20 {
        last = world.spawn((Height(n), Gold(100), Portal(last), Link(ChildOf, last)));
    }
    world
}

#[test]
fn a_flipped_bit_is_refused_or_changes_nothing() {
    let mut world = chain();
    let decoder = Decoder::of(&mut world);
    for format in [Format::Postcard, Format::MessagePack] {
        let sound = format.save(&mut world);
        let digest = format.read(&decoder, &sound).unwrap().digest().unwrap();
        for bit in 0..8 * sound.len() {
            let mut bytes = sound.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            let found = format.read(&decoder, &bytes).map(|save| save.digest().unwrap());
            assert!(found.is_err() || found.is_ok_and(|it| it == digest), "{format:?}, bit {bit}");
        }
        assert!((0..sound.len()).all(|len| format.read(&decoder, &sound[..len]).is_err()));
    }
    let mut bytes = Format::Postcard.save(&mut world);
    bytes[40] ^= 1;
    assert_says(decoder.decode_bytes(&bytes), &["damaged", "checksum"]);
}

#[test]
fn the_digest_of_a_save_follows_its_content() {
    let digest = |world: &mut World| Save::of(world, []).unwrap().digest().unwrap();
    let (mut world, mut seen) = (chain(), vec![digest(&mut chain())]);
    assert_eq!(digest(&mut world), seen[0]);
    let all = Vec::from_iter(world.entities().join());
    let changes: [&dyn Fn(&mut World); 4] = [
        &|world| world.insert_bundle(all[3], Gold(101)).unwrap(),
        &|world| _ = world.write_storage::<Height>().remove(all[3]),
        &|world| world.insert_bundle(all[9], Link(ChildOf, all[0])).unwrap(),
        &|world| _ = world.spawn(()),
    ];
    for change in changes {
        change(&mut world);
        assert!(!seen.contains(&digest(&mut world)));
        seen.push(digest(&mut world));
    }
}
