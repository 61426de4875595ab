//! Extracts the commands of a lit test as lit does, handling keywords, continued lines, `%if` and
//! macros.

use memchr::memmem;

use super::condition::Features;
use crate::input::LineError;

/// Macros can refer to each other, so a short file could otherwise expand without bound.
const MAX_COMMAND_BYTES: usize = 64 << 10;
const MAX_MACROS: usize = 256;
const MAX_DEPTH: usize = 64;
const KEYWORDS: [&str; 7] = [
    "RUN:",
    "DEFINE:",
    "REDEFINE:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "XFAIL:",
    "END.",
];
/// Stands for `%%`, which no substitution may touch.
const PERCENT: &str = "\u{fffd}";

#[derive(Default)]
pub(super) struct Script {
    /// Each with the number of its first line.
    pub commands: Vec<(usize, String)>,
    /// Why lit would not run the test.
    pub unmet: Option<String>,
    pub is_expected_to_fail: bool,
}

struct Statement {
    line: usize,
    keyword: &'static str,
    body: String,
}

impl Script {
    pub(super) fn read(text: &str, features: &Features) -> Result<Self, LineError> {
        let mut script = Self::default();
        if memmem::find(text.as_bytes(), b"RUN:").is_none() {
            return Ok(script);
        }
        let mut macros = Vec::new();
        for Statement {
            line,
            keyword,
            body,
        } in statements(text)?
        {
            let done = match keyword {
                "RUN:" => expand(&body, &macros, features)
                    .map(|command| script.commands.push((line, command))),
                "DEFINE:" | "REDEFINE:" => define(&body, &mut macros),
                _ => script.add_conditions(keyword, &body, features),
            };
            done.map_err(|cause| (line, cause))?;
        }
        Ok(script)
    }

    fn add_conditions(
        &mut self,
        keyword: &str,
        list: &str,
        features: &Features,
    ) -> Result<(), String> {
        for condition in list.split(',').map(str::trim).filter(|it| !it.is_empty()) {
            let holds = condition == "*" || features.hold(condition)?;
            if keyword == "XFAIL:" {
                self.is_expected_to_fail |= holds;
            } else if holds == (keyword == "UNSUPPORTED:") {
                let reason =
                    format!("lit would not run the test with this llc: `{keyword} {condition}`");
                self.unmet.get_or_insert(reason);
            }
        }
        Ok(())
    }
}

fn too_long() -> String {
    let limit = MAX_COMMAND_BYTES >> 10;
    format!("the RUN line is longer than the limit of {limit} KiB")
}

/// The first keyword of each line, wherever it stands, with the line's number and its rest.
fn keywords(text: &str) -> impl Iterator<Item = (usize, &'static str, &str)> {
    let find = |keyword: &'static str| {
        memmem::find_iter(text.as_bytes(), keyword).map(move |offset| (offset, keyword))
    };
    let mut found: Vec<_> = KEYWORDS.into_iter().flat_map(find).collect();
    found.sort_unstable();
    let (mut line_end, mut number) = (0, 1);
    found.into_iter().filter_map(move |(offset, keyword)| {
        let skipped = text.get(line_end..offset)?;
        number += memchr::memchr_iter(b'\n', skipped.as_bytes()).count();
        let before = skipped.rsplit('\n').next()?;
        let rest = text[offset + keyword.len()..].split('\n').next()?;
        line_end = offset + keyword.len() + rest.len();
        // A string constant of a compiled program is data, whatever it says.
        let is_data =
            !before.trim_start().starts_with([';', '#']) && before.matches('"').count() % 2 == 1;
        (!is_data).then_some((number, keyword, rest))
    })
}

/// Each keyword with its text, continued lines joined.
fn statements(text: &str) -> Result<Vec<Statement>, LineError> {
    let mut statements: Vec<Statement> = Vec::new();
    for (line, keyword, rest) in keywords(text) {
        let rest = rest.trim_end();
        match keyword {
            "END." if rest.is_empty() => break,
            "END." => continue,
            _ => {}
        }
        // Conditions may stand between the lines of a command.
        let is_command = |keyword| KEYWORDS[..3].contains(&keyword);
        let is_akin = |last: &&mut Statement| is_command(last.keyword) == is_command(keyword);
        match statements.iter_mut().rev().take(MAX_DEPTH).find(is_akin) {
            Some(last) if last.keyword == keyword && last.body.ends_with('\\') => {
                last.body.pop();
                // The lines of a command keep their white space. Those of a macro get one space.
                last.body = match keyword {
                    "RUN:" => format!("{}{rest}", last.body),
                    _ => format!("{} {}", last.body.trim_end(), rest.trim_start()),
                };
                if last.body.len() > MAX_COMMAND_BYTES {
                    return Err((last.line, too_long()));
                }
            }
            _ if rest.len() > MAX_COMMAND_BYTES => return Err((line, too_long())),
            _ => statements.push(Statement {
                line,
                keyword,
                body: rest.to_owned(),
            }),
        }
    }
    match statements.iter().find(|it| it.body.ends_with('\\')) {
        Some(open) => {
            let keyword = open.keyword.trim_end_matches(':');
            Err((
                open.line,
                format!("the {keyword} line ends in `\\`, and none follows"),
            ))
        }
        None => Ok(statements),
    }
}

fn define(body: &str, macros: &mut Vec<(String, String)>) -> Result<(), String> {
    let (name, value) = (body.split_once('='))
        .map(|(name, value)| (name.trim(), value.trim().replace("%%", PERCENT)))
        .filter(|(name, _)| name.starts_with("%{") && name.ends_with('}'))
        .ok_or("write a macro as `%{name} = value`")?;
    match macros.iter().position(|(known, _)| known == name) {
        Some(index) => macros[index].1 = value,
        None if macros.len() == MAX_MACROS => return Err(format!("more than {MAX_MACROS} macros")),
        None => macros.push((name.to_owned(), value)),
    }
    Ok(())
}

/// As in lit, `%if` goes first, and then the newest macro, so that it may use the older ones.
fn expand(
    command: &str,
    macros: &[(String, String)],
    features: &Features,
) -> Result<String, String> {
    let escaped = command.replace("%%", PERCENT);
    let mut command = choose_branches(&mut escaped.as_str(), features, 0)?;
    for (name, value) in macros.iter().rev() {
        if command.len() + command.matches(name).count() * value.len() > MAX_COMMAND_BYTES {
            return Err(too_long());
        }
        command = command.replace(name, value);
    }
    Ok(command)
}

/// Resolves each `%if CONDITION %{ ... %} %else %{ ... %}`. Inside a branch, it reads past the `%}`.
fn choose_branches(rest: &mut &str, features: &Features, depth: usize) -> Result<String, String> {
    if depth > MAX_DEPTH {
        return Err(format!("`%if` nests deeper than the limit of {MAX_DEPTH}"));
    }
    let mut chosen = String::new();
    loop {
        let end = match depth {
            0 => rest.len(),
            _ => rest.find("%}").ok_or("a branch of `%if` lacks its `%}`")?,
        };
        let Some(start) = rest[..end].find("%if ") else {
            chosen += &rest[..end];
            *rest = rest.get(end + "%}".len()..).unwrap_or_default();
            return Ok(chosen);
        };
        chosen += &rest[..start];
        let (condition, branch) =
            (rest[start + "%if ".len()..].split_once("%{")).ok_or("`%if` lacks its `%{`")?;
        *rest = branch;
        let then = choose_branches(rest, features, depth + 1)?;
        let mut otherwise = String::new();
        if let Some(branch) = rest.trim_start().strip_prefix("%else") {
            *rest = (branch.trim_start().strip_prefix("%{")).ok_or("`%else` lacks its `%{`")?;
            otherwise = choose_branches(rest, features, depth + 1)?;
        }
        chosen += if features.hold(condition)? {
            &then
        } else {
            &otherwise
        };
    }
}
