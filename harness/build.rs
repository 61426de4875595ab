//! Lists the curated cases, so that the command can embed them.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    // `cases` is a link to the folder at the top of the repository, which `cargo package` follows.
    println!("cargo::rerun-if-changed=cases");
    let mut list = String::from("&[\n");
    for entry in WalkDir::new("cases").sort_by_file_name() {
        let name = entry?.path().display().to_string();
        if name.ends_with(".ll") || name.ends_with(".mir") {
            let text =
                format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))");
            writeln!(list, "Source::Embedded {{ name: {name:?}, text: {text} }},")?;
        }
    }
    list.push(']');
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("embedded_cases.rs"),
        list,
    )?)
}
