//! Saves: whole worlds and chosen entities, in each format, from sound files and from bad ones.

#![cfg(feature = "derive")]

mod attributes;
mod changes;
mod costs;
mod coverage;
mod damage;
mod derived;
mod edits;
mod exact;
mod files;
mod fixtures;
mod formats;
mod fuzz;
#[allow(dead_code)]
#[path = "../rewind/game.rs"]
mod game;
mod guide;
mod limits;
mod merges;
mod meter;
mod migrations;
mod values;
mod view;
