//! A source: a file, an embedded case or a unit of a build, from which a case is loaded. Listing
//! sources is cheap, since nothing is read until then.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::Unit;
use super::case::{Case, CaseError, Directives};
use crate::llc::Language;
use crate::process;

const BYTE_ORDER_MARK: char = '\u{feff}';
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    File(PathBuf),
    Embedded {
        name: &'static str,
        text: &'static str,
    },
    /// Part of a build.
    Unit(Arc<Unit>),
}

impl Source {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Embedded { name, .. } => (*name).to_owned(),
            Self::Unit(unit) => unit.name.clone(),
        }
    }

    /// A unit of a build has no text without an llc: see [`Self::open`].
    pub fn load(&self) -> Result<Case, CaseError> {
        let path = match self {
            Self::File(path) => path,
            Self::Embedded { name, text } => return Case::from_text(name, *text),
            Self::Unit(_) => {
                return Err(CaseError {
                    case: self.name(),
                    line: None,
                    cause: "expected a .ll, .bc or .mir file; `regdiff import` makes one"
                        .to_owned(),
                });
            }
        };
        let text = read_text(path)?;
        let file = Some(path.clone());
        if Language::of(path) == Some(Language::Bitcode) && !text.is_empty() {
            let (text, directives) = (String::new(), Directives::default());
            return Ok(Case {
                name: self.name(),
                language: Language::Bitcode,
                text,
                directives,
                file,
                compilation: None,
                pipeline: None,
            });
        }
        // llc refuses a byte order mark, some carriage returns, `...` without a line break, and
        // MIR in a file that is named `.MIR`. It gets such a case as text, put right.
        let misnamed = path
            .extension()
            .is_some_and(|end| end != end.to_ascii_lowercase());
        if misnamed
            || text.starts_with(BYTE_ORDER_MARK)
            || text.contains('\r')
            || text.ends_with("...")
        {
            let lines = text
                .trim_start_matches(BYTE_ORDER_MARK)
                .lines()
                .flat_map(|line| line.split('\r'));
            return Case::from_text(
                &self.name(),
                lines.flat_map(|line| [line, "\n"]).collect::<String>(),
            );
        }
        Ok(Case {
            file,
            ..Case::from_text(&self.name(), text)?
        })
    }
}

/// The text of an input file that is within the size limit.
fn read_text(path: &Path) -> Result<String, CaseError> {
    let error = |cause| CaseError {
        case: path.display().to_string(),
        line: None,
        cause,
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| error(format!("cannot read the file: {cause}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(error(format!(
            "the file is larger than the limit of {limit} MiB; split it with llvm-extract"
        )));
    }
    Ok(process::into_text(bytes))
}

/// The named files, and the cases under the named folders in sorted order. A path that cannot be
/// read is listed too, so that loading it reports why.
pub fn collect(paths: &[impl AsRef<Path>]) -> Vec<Source> {
    let entries = paths
        .iter()
        .flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name());
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.depth() == 0 => Some(entry.into_path()),
        Ok(entry) => {
            Some(entry.into_path()).filter(|path| path.is_file() && Language::of(path).is_some())
        }
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => error.path().map(Path::to_owned),
    });
    files.map(Source::File).collect()
}
