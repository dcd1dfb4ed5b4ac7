//! A line becomes simple commands, with words, redirections and pipes. No I/O.
