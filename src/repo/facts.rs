//! What the rules ask about a repository.
