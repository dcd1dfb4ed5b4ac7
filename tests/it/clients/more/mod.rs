//! Pi, Droid, Cline, Kimi, Crush and Goose, and the clients that a person describes.

mod described;
mod payloads;
mod programs;
mod rows;
mod settings;
