//! Pi, Droid, Cline, Kimi, Crush and Goose, and the clients that a person describes.

mod checkpoints;
mod described;
mod payloads;
mod programs;
mod rows;
mod settings;
