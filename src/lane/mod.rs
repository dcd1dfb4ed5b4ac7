//! Lanes: providers, lifecycle, stash, drift and integration.
