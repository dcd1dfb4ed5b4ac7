//! Trailers, seals and attribution.
