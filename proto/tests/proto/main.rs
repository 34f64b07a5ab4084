//! Domain types through their records, their files and the wire, and back.

mod examples;
mod records;
mod style_file;
mod wire;
