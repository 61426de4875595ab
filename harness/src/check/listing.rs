//! What llc prints for a compilation, function by function: assembly, or MIR if it stops early.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{Halt, Job};
use crate::llc::Request;

/// The directives that say something about registers or the frame.
const FRAME_DIRECTIVES: [&str; 6] = [".cfi_", ".seh_", ".save", ".vsave", ".pad", ".setfp"];

#[derive(Default)]
pub struct Listing {
    pub functions: Vec<Body>,
    /// The RUN line stops llc early.
    pub is_mir: bool,
}

pub struct Body {
    /// The line that starts the function, such as its label.
    pub heading: String,
    pub lines: Vec<Line>,
    pub name: String,
}

pub struct Line {
    pub text: String,
    /// Whether llc printed it right after the line before.
    pub is_next: bool,
    pub mark: Option<&'static str>,
    /// The comments that follow it, up to the next line that is kept.
    pub comments: String,
}

impl Listing {
    pub fn of(job: &Job) -> Result<Self, Halt> {
        let is_mir = job.flags.has_stop_point() || job.is_mir() && !job.flags.has_start_point();
        let functions = match (is_mir, job.flags.has_stop_point()) {
            (true, true) => mir_bodies(&job.run(&Request::own_stages())?.stdout),
            (true, false) => mir_bodies(&job.run(&Request::reprint())?.stdout),
            (false, _) => assembly_bodies(&job.run(&Request::own_stages())?.stdout),
        };
        Ok(Self { functions, is_mir })
    }

    /// Assembly whose comments give the opcode and the operands of each instruction.
    pub fn annotated(job: &Job) -> Result<Vec<Body>, Halt> {
        let request = Request::own_stages().flag("asm-show-inst", None);
        Ok(assembly_bodies(&job.run(&request)?.stdout))
    }

    pub fn function(&self, name: &str) -> Option<&Body> {
        self.functions.iter().find(|body| body.name == name)
    }
}

impl Line {
    pub fn describes_frame(&self) -> bool {
        self.text.contains("CFI_INSTRUCTION")
            || FRAME_DIRECTIVES.iter().any(|it| self.text.starts_with(it))
    }
}

impl Body {
    /// Its instructions and labels, without comments. llc numbers labels and metadata through the
    /// whole file, so here they are numbered by their first use in the function.
    pub fn code(&self) -> Vec<String> {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(\.L[A-Za-z_]+|\bL(?:BB|CPI|JTI|tmp|loh)|!)\d+(?:_\d+)?")
                .expect("it is valid")
        });
        let mut numbers = HashMap::new();
        let mut renumber = |found: &Captures| {
            let next = numbers.len();
            let number = numbers.entry(found[0].to_owned()).or_insert(next);
            format!("{}{number}", &found[1])
        };
        let lines = self.lines.iter().filter(|line| !line.describes_frame());
        let code = lines.map(|line| {
            let comment = [" # ", " // ", " @ ", " ; "].map(|mark| line.text.find(mark));
            &line.text[..comment
                .into_iter()
                .flatten()
                .min()
                .unwrap_or(line.text.len())]
        });
        code.map(|text| NUMBERED.replace_all(text, &mut renumber).into_owned())
            .collect()
    }

    fn named(name: &str) -> Self {
        Self {
            heading: String::new(),
            lines: Vec::new(),
            name: name.trim().trim_matches(['\'', '"']).to_owned(),
        }
    }

    fn push(&mut self, text: &str, is_next: bool) {
        self.lines.push(Line {
            text: text.split_whitespace().collect::<Vec<_>>().join(" "),
            is_next,
            mark: None,
            comments: text.to_owned(),
        });
    }
}

/// llc brackets each function with comments, which are the same on every target.
fn assembly_bodies(assembly: &str) -> Vec<Body> {
    let mut bodies = Vec::new();
    for text in assembly.split("-- Begin function ").skip(1) {
        let text = text.split("-- End function").next().unwrap_or_default();
        let mut lines = text.lines();
        let mut body = Body::named(lines.next().unwrap_or_default());
        let label = |line: &str| {
            let (name, _) = line.split_once(':')?;
            let is_label = !line.starts_with(|c: char| c.is_whitespace() || "#/@;".contains(c));
            is_label.then(|| format!("{name}:"))
        };
        body.heading = lines.by_ref().find_map(label).unwrap_or_default();
        let mut is_next = true;
        for line in lines.take_while(|line| !line.contains("func_end") || label(line).is_none()) {
            let code = line.trim_start();
            let is_instruction = line.starts_with('\t') && code.starts_with(char::is_alphabetic);
            let kept = match label(line) {
                Some(label) => Some(label).filter(|label| label.contains("BB")),
                None => (is_instruction || FRAME_DIRECTIVES.iter().any(|it| code.starts_with(it)))
                    .then(|| line.to_owned()),
            };
            match (&kept, body.lines.last_mut()) {
                (Some(text), _) => body.push(text, is_next),
                (None, Some(last)) => last.comments.extend([" ", code]),
                (None, None) => {}
            }
            is_next = kept.is_some();
        }
        bodies.push(body);
    }
    bodies
}

fn mir_bodies(mir: &str) -> Vec<Body> {
    let mut bodies = Vec::new();
    for text in mir.split("\nname:").skip(1) {
        let name = text.lines().next().unwrap_or_default();
        let mut body = Body::named(name);
        body.heading = format!("name: {}", name.trim());
        let code = text.lines().skip_while(|line| !line.starts_with("body:"));
        let mut is_next = false;
        for line in code.skip(1).take_while(|line| *line != "...") {
            let is_kept = !line.trim().is_empty() && !line.trim().starts_with("successors:");
            if is_kept {
                body.push(line, is_next);
            }
            is_next = is_kept;
        }
        bodies.push(body);
    }
    bodies
}
