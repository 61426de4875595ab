//! Real code for the properties, when `REGDIFF_CORPUS` names a folder from `scripts/build-corpus`.

use std::fs;

use regex_lite::Regex;
use walkdir::WalkDir;

pub struct Source {
    pub name: String,
    pub triple: String,
    pub flags: Vec<String>,
    pub ir: String,
}

/// The files whose path has a match of the regular expression `REGDIFF_CORPUS_ONLY`. `None` without a corpus.
pub fn sources() -> Option<Vec<Source>> {
    let folder = std::env::var_os("REGDIFF_CORPUS")?;
    let part = Regex::new(&std::env::var("REGDIFF_CORPUS_ONLY").unwrap_or_default()).unwrap();
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let names = entries.map(|entry| entry.unwrap().path().display().to_string());
    let wanted = names.filter(|name| name.ends_with(".ll") && part.is_match(name));
    Some(wanted.map(read).collect())
}

fn read(name: String) -> Source {
    let ir = fs::read_to_string(&name).unwrap();
    let run_line = ir.strip_prefix("; RUN: llc -mtriple=").unwrap();
    let mut words = run_line.split(' ').take_while(|word| *word != "%s");
    Source {
        triple: words.next().unwrap().to_owned(),
        flags: words.map(str::to_owned).collect(),
        name,
        ir,
    }
}

/// How many of how many.
#[derive(Clone, Copy, Default)]
pub struct Share(pub usize, pub usize);

impl Share {
    pub fn count(&mut self, is_hit: bool) {
        self.0 += usize::from(is_hit);
        self.1 += 1;
    }

    pub fn reaches(self, percent: usize) -> bool {
        self.1 > 0 && self.0 * 100 >= self.1 * percent
    }
}
