#![no_main]

lanekeeper::entry_point!(lanekeeper::main);
