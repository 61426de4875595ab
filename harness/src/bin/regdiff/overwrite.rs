//! Refuses an output path that would overwrite an input, or another file that the user needs.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::ensure;

/// Refuses an output that is one of `inputs`, by whichever name or link.
pub fn spare_inputs(
    output: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> anyhow::Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let own = identity(&resolved(output));
    ensure!(
        own.is_none()
            || inputs
                .into_iter()
                .all(|input| identity(input.as_ref()) != own),
        "{}: this is an input, which is never changed; name another output",
        output.display()
    );
    Ok(())
}

pub fn spare_from_junit(
    report: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> anyhow::Result<()> {
    spare_inputs(report, inputs)?;
    spare_other_files(report, "xml", "<?xml")
}

/// Lets a report replace only an earlier one: a file with its extension, or that starts as it does.
/// In `--junit a.ll b.ll`, and in `--junit *.ll`, the first input has become the output.
pub fn spare_other_files(output: &Path, extension: &str, start: &str) -> anyhow::Result<()> {
    let Ok(file) = resolved(output).canonicalize() else {
        return Ok(());
    };
    let mut head = Vec::new();
    let is_report = file.is_file()
        && (file.extension().is_some_and(|end| end == extension)
            || File::open(&file)?
                .take(start.len() as u64)
                .read_to_end(&mut head)?
                == 0
            || head == start.as_bytes());
    ensure!(
        is_report,
        "{}: this is not an earlier report and may be an input, so it is not overwritten; name another output",
        output.display()
    );
    Ok(())
}

/// Where a write would land. It makes missing folders, after which `new/../a.ll` is `a.ll`.
fn resolved(path: &Path) -> std::path::PathBuf {
    let mut resolved = std::path::PathBuf::new();
    for part in path.components() {
        if part.as_os_str() == ".." && resolved.file_name().is_some() && !resolved.exists() {
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    resolved
}
