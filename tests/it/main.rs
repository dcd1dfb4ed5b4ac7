//! Tests of the real binary, with real git and real shells, each in a sealed world of its own.

mod allowances;
mod clients;
mod confinement;
mod forge;
mod formats;
mod guard;
mod interface;
mod lanes;
mod layout;
mod outside;
mod own;
mod provenance;
mod release;
mod remote;
mod sandbox;
mod setup;
mod supervising;
mod tiers;
mod undo;
