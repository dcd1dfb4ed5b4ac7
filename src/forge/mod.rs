//! Pull requests, through `gh` or `glab`.
