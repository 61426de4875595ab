//! Lists the files in `tables/` for embedding, so that a new dump needs no change to the code.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=tables");
    let mut entries = Vec::new();
    for entry in fs::read_dir("tables")? {
        let path = fs::canonicalize(entry?.path())?;
        let stem = path.file_stem().and_then(|stem| stem.to_str());
        if let Some((major, back_end)) = stem.and_then(|stem| stem.split_once('-')) {
            entries.push(format!("({major}, {back_end:?}, include_bytes!({path:?}))"));
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(
        Path::new(&out).join("tables.rs"),
        format!("&[{}]", entries.join(",\n")),
    )
}
