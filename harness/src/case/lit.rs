//! The commands of a lit test, after lit's own processing: continued lines, macros and `%if`.

use super::{LineError, comments};

/// Macros can refer to each other, so a short file could otherwise expand without bound.
const MAX_COMMAND_BYTES: usize = 64 << 10;
const MAX_MACROS: usize = 256;

/// Each RUN command with the number of its first line.
pub(super) fn commands(text: &str) -> Result<Vec<(usize, String)>, LineError> {
    let mut macros: Vec<(String, String)> = Vec::new();
    let mut commands = Vec::new();
    for (line, keyword, body) in statements(text)? {
        if keyword == "RUN:" {
            let expanded = expand(body, &macros).ok_or_else(|| too_long(line))?;
            commands.push((line, choose_branches(&expanded)));
        } else if let Some((name, value)) = body.split_once('=') {
            let (name, value) = (name.trim(), value.trim().to_owned());
            match macros.iter().position(|(known, _)| known == name) {
                Some(index) => macros[index].1 = value,
                None if macros.len() == MAX_MACROS => {
                    return Err((line, format!("more than {MAX_MACROS} macros")));
                }
                None if name.starts_with("%{") => macros.push((name.to_owned(), value)),
                None => {}
            }
        }
    }
    Ok(commands)
}

fn too_long(line: usize) -> LineError {
    (
        line,
        format!(
            "the RUN line is longer than the limit of {} KiB",
            MAX_COMMAND_BYTES >> 10
        ),
    )
}

/// Each keyword with its text, continued lines joined.
fn statements(text: &str) -> Result<Vec<(usize, &'static str, String)>, LineError> {
    let mut statements: Vec<(usize, &str, String)> = Vec::new();
    let mut continued = false;
    for (line, comment) in comments(text).take_while(|(_, comment)| comment.trim() != "END.") {
        let found = |keyword| Some((keyword, comment.split_once(keyword)?.1.trim()));
        let Some((keyword, body)) = ["RUN:", "DEFINE:"].into_iter().find_map(found) else {
            continue;
        };
        if !continued {
            statements.push((line, keyword, String::new()));
        }
        continued = body.ends_with('\\');
        let (first_line, _, joined) = statements.last_mut().expect("one was begun");
        joined.push_str(body.strip_suffix('\\').unwrap_or(body));
        if joined.len() > MAX_COMMAND_BYTES {
            return Err(too_long(*first_line));
        }
    }
    match statements.last() {
        Some((line, ..)) if continued => Err((
            *line,
            "the RUN line ends in `\\`, and none follows".to_owned(),
        )),
        _ => Ok(statements),
    }
}

/// As in lit, the newest macro is replaced first, so that it may use the older ones.
fn expand(mut command: String, macros: &[(String, String)]) -> Option<String> {
    for (name, value) in macros.iter().rev() {
        if command.len() + command.matches(name).count() * value.len() > MAX_COMMAND_BYTES {
            return None;
        }
        command = command.replace(name, value);
    }
    Some(command)
}

/// Resolves `%if FEATURE %{ ... %} %else %{ ... %}`, innermost first. Every target counts as
/// registered and no other feature as present, which describes a release build.
fn choose_branches(command: &str) -> String {
    let mut command = command.to_owned();
    while let Some(start) = command.rfind("%if ") {
        let Some((chosen, rest)) = choose_branch(&command[start + "%if ".len()..]) else {
            break;
        };
        command = format!("{}{chosen}{rest}", &command[..start]);
    }
    command
}

fn choose_branch(text: &str) -> Option<(&str, &str)> {
    let (condition, rest) = text.split_once("%{")?;
    let (then, rest) = rest.split_once("%}")?;
    let (otherwise, rest) = match rest.trim_start().strip_prefix("%else") {
        Some(branch) => branch.split_once("%{")?.1.split_once("%}")?,
        None => ("", rest),
    };
    let holds = |feature: &str| feature.ends_with("-registered-target") != feature.starts_with('!');
    let holds = condition
        .split("||")
        .any(|all| all.split("&&").map(str::trim).all(holds));
    Some((if holds { then } else { otherwise }, rest))
}
