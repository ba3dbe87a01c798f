//! The scene layer of the Turnstile ECS: what is near, what each camera sees, and what is in memory.

#![deny(unsafe_code)]
