//! Phases and subsystems, as a game uses them.

mod calls;
mod faults;
mod frames;
mod harvest;
mod rollback;
mod scripts;
mod subsystems;
mod support;
mod write_back;
