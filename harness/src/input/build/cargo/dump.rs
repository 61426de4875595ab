//! Gets each module from rustc with the order of its values' uses.
//!
//! That order breaks ties in the code generator, and the bitcode of `-Csave-temps` lacks it. Asking for
//! it there would also pass it through ThinLTO, and change the code. Printing the IR changes nothing.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use super::rustc::Invocation;
use crate::input::build::module::KEEPS_USE_ORDER_SINCE;

/// Every pipeline that leads to the code generator ends with one of these.
const LAST_PASSES: &str = "cg-profile,rel-lookup-table-converter";
const FOLDER: &str = "dumps";

/// Clears the folder, and returns the flag that makes rustc print into it, if this rustc can.
pub(super) fn request(command: &Invocation) -> io::Result<Option<String>> {
    let folder = command.cleared_folder(FOLDER)?;
    // rustc splits the value at blanks, and the user's own dumps would mix with ours.
    let path = folder
        .to_str()
        .filter(|it| !it.contains(char::is_whitespace));
    let prints =
        (command.options("llvm-args")).any(|it| it.contains("print") || it.contains("dump"));
    let is_possible = !prints && command.llvm_major() >= Some(KEEPS_USE_ORDER_SINCE);
    Ok(path.filter(|_| is_possible).map(|path| {
        format!("-Cllvm-args=-print-after={LAST_PASSES} -preserve-ll-uselistorder -ir-dump-directory={path}")
    }))
}

/// Puts the last dump of each module beside its object, as `*.rcgu.ll`, and removes the others.
pub(super) fn collect(command: &Invocation) -> io::Result<()> {
    let folder = command.own_folder(FOLDER);
    if !folder.exists() {
        return Ok(());
    }
    let mut last: HashMap<String, (u64, PathBuf)> = HashMap::new();
    for entry in fs::read_dir(&folder)? {
        let entry = entry?;
        // The name starts with the pass's number in the pipeline.
        let name = entry.file_name().to_string_lossy().into_owned();
        let number = name.split('-').next().and_then(|it| it.parse().ok());
        let header = BufReader::new(File::open(entry.path())?).lines().nth(1);
        let header = header.transpose()?.unwrap_or_default();
        if let Some((number, module)) = number.zip(header.split('\'').nth(1)) {
            let latest = last.entry(module.to_owned()).or_default();
            *latest = std::mem::take(latest).max((number, entry.path()));
        }
    }
    for (module, (_, path)) in last {
        let name = format!("{}.{module}.rcgu.ll", command.stem());
        fs::rename(path, command.out_folder().join(name))?;
    }
    fs::remove_dir_all(folder)
}
