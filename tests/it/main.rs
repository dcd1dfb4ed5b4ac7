//! Tests of the real binary, with real git and real shells, each in a sealed world of its own.

mod guard;
mod lanes;
mod provenance;
mod sandbox;
mod setup;
mod tiers;
mod undo;
