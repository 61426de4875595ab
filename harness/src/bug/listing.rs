//! Gets llc's output for the reduced input, function by function, and marks the wrong instructions.

use super::marks::{self, Shape};
use crate::check::{Halt, Job};
use crate::llc::Request;
use crate::verdict::Record;

/// The directives that say something about registers or the frame.
const FRAME_DIRECTIVES: [&str; 6] = [".cfi_", ".seh_", ".save", ".vsave", ".pad", ".setfp"];

#[derive(Default)]
pub(super) struct Listing {
    pub functions: Vec<Body>,
    /// The RUN line stops llc early.
    pub is_mir: bool,
}

pub(super) struct Body {
    /// The line that starts the function, such as its label.
    pub heading: String,
    pub lines: Vec<Line>,
    name: String,
}

pub(super) struct Line {
    pub text: String,
    /// Whether llc printed it right after the line before.
    pub is_next: bool,
    pub mark: Option<&'static str>,
    /// The comments that follow it, up to the next line that is kept.
    comments: String,
}

impl Listing {
    pub fn of(job: &Job, finding: &Record) -> Result<Self, Halt> {
        let tables = &job.target.tables;
        let is_mir = job.flags.has_stop_point() || job.is_mir() && !job.flags.has_start_point();
        let (mut functions, annotated) = if is_mir {
            let request = match job.flags.has_stop_point() {
                true => Request::own_stages(),
                false => Request::reprint(),
            };
            (mir_bodies(&job.run(&request)?.stdout), Vec::new())
        } else {
            let annotating = Request::own_stages().flag("asm-show-inst", None);
            (
                assembly_bodies(&job.run(&Request::own_stages())?.stdout),
                assembly_bodies(&job.run(&annotating)?.stdout),
            )
        };
        let name = finding.outcome.function.as_deref().unwrap_or_default();
        if let Some(index) = functions.iter().position(|body| body.name == name) {
            let lines = &mut functions[index].lines;
            let shapes: Vec<Shape> = match annotated.get(index) {
                Some(body) => (body.lines.iter())
                    .map(|line| Shape::of_assembly(&line.text, &line.comments, tables))
                    .collect(),
                None => (lines.iter())
                    .map(|line| Shape::of_mir(&line.text, tables))
                    .collect(),
            };
            for (place, mark) in marks::place(finding, &shapes, tables) {
                (lines.get_mut(place).into_iter()).for_each(|line| line.mark = Some(mark));
            }
        }
        Ok(Self { functions, is_mir })
    }
}

impl Body {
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
