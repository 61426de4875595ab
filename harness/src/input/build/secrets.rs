//! Keeps the values of macros and of environment variables out of what regdiff prints and writes.
//! Builds pass tokens that way, and people publish reports.

use std::cmp::Reverse;

use crate::process::quote;

/// A shorter value says nothing, and occurs by chance.
const SHORTEST: usize = 4;
const HIDDEN: &str = "<hidden>";
/// What comes before `NAME=VALUE`: for clang, clang-cl, and `cargo --config`.
const MARKERS: [&str; 4] = ["-D", "/D", "--define-macro", "env."];
const FORWARDERS: [&str; 2] = ["-Xclang", "-Xpreprocessor"];

/// The values in one command, longest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::input) struct Secrets(Vec<String>);

impl Secrets {
    pub fn of<'a>(words: &'a [String], variables: impl IntoIterator<Item = &'a str>) -> Self {
        let mut values: Vec<&str> = variables.into_iter().collect();
        for (word, definition) in definitions(words) {
            if let Some((_, start)) = definition {
                let value = &word[start..];
                // `-Wp,` may hold more definitions.
                let parts = value.split(',').filter(|_| word.starts_with("-Wp,"));
                values.extend(parts.map(|it| it.split_once('=').map_or(it, |it| it.1)));
                values.push(value);
            }
        }
        let bare = values
            .into_iter()
            .map(|it| it.trim_matches(['"', '\'', '<', '>']));
        // A message is cut at the end of a line.
        let mut values: Vec<_> = bare.flat_map(str::lines).map(str::to_owned).collect();
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    fn telling(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|value| value.len() >= SHORTEST)
    }

    /// A compiler's message, which may quote a flag, a value, or one token of a value.
    pub fn hide_in_message(&self, message: &str) -> String {
        let message =
            (self.telling()).fold(message.to_owned(), |text, it| text.replace(it, HIDDEN));
        let is_token =
            |part: &str| part.len() >= SHORTEST && self.0.iter().any(|it| it.contains(part));
        let parts = message
            .split('\'')
            .map(|part| if is_token(part) { HIDDEN } else { part });
        parts.collect::<Vec<_>>().join("'")
    }

    /// IR whose strings have an `x` for each byte of a value, and which records no command line.
    pub fn hide_in_ir(&self, ir: &str) -> String {
        let list = ir
            .lines()
            .find_map(|it| it.strip_prefix("!llvm.commandline = !{"));
        let commands: Vec<_> = list
            .iter()
            .flat_map(|it| it.split([',', ' ', '}']))
            .collect();
        let hide = |line: &str| {
            let node = line.split_once(" = ").map(|it| it.0);
            match node.filter(|node| commands.contains(node)) {
                Some(node) => format!("{node} = !{{!\"{HIDDEN}\"}}\n"),
                None if line.starts_with('@') => self.hide_in_strings(line),
                None => line.to_owned(),
            }
        };
        ir.split_inclusive('\n').map(hide).collect()
    }

    fn hide_in_strings(&self, line: &str) -> String {
        const OPENING: &str = "x i8] c\"";
        let mut parts = line.split(OPENING);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (string, rest) = part.split_at(part.find('"').unwrap_or_default());
            let mut bytes = bytes_of(string);
            let plain: Vec<u8> = bytes.iter().map(|it| it.0).collect();
            for value in self.telling() {
                for start in memchr::memmem::find_iter(&plain, value) {
                    bytes[start..start + value.len()].fill((b'x', "x"));
                }
            }
            text += OPENING;
            text.extend(bytes.into_iter().map(|it| it.1).chain([rest]));
        }
        text
    }
}

/// Each byte of a string as LLVM prints it, with its spelling.
fn bytes_of(mut string: &str) -> Vec<(u8, &str)> {
    let mut bytes = Vec::new();
    while let Some(first) = string.chars().next() {
        let escaped = string
            .strip_prefix('\\')
            .and_then(|it| u8::from_str_radix(it.get(..2)?, 16).ok());
        let length = match escaped {
            Some(_) => 3,
            None if string.starts_with("\\\\") => 2,
            None => first.len_utf8(),
        };
        bytes.push((escaped.unwrap_or(string.as_bytes()[0]), &string[..length]));
        string = &string[length..];
    }
    bytes
}

/// Each word, and if it defines something, the name and where the value starts.
fn definitions(words: &[String]) -> impl Iterator<Item = (&str, Option<(&str, usize)>)> {
    let mut follows_marker = false;
    words.iter().map(move |word| {
        let starts_part = |at: usize| at == 0 || word[..at].ends_with([',', '=', ' ', '"']);
        let markers = MARKERS.iter().flat_map(|marker| word.match_indices(marker));
        let after_marker = markers
            .filter(|it| starts_part(it.0))
            .map(|(at, marker)| at + marker.len());
        let start = if follows_marker {
            Some(0)
        } else {
            after_marker.min()
        };
        if !FORWARDERS.contains(&word.as_str()) {
            follows_marker = MARKERS.contains(&word.as_str());
        }
        let definition = start.and_then(|start| {
            let (name, value) = word[start..]
                .trim_start_matches([',', '='])
                .split_once('=')?;
            (!value.is_empty()).then_some((name, word.len() - value.len()))
        });
        (word.as_str(), definition)
    })
}

/// One shell word for an option such as `--cflags`. The value of `NAME` is left to the variable `D_NAME`.
pub(super) fn quote_without_values(words: &[String]) -> String {
    let (mut quoted, mut literal) = (String::new(), Vec::new());
    for (word, definition) in definitions(words) {
        literal.push(quote(&word[..definition.map_or(word.len(), |it| it.1)]));
        if let Some((name, _)) = definition {
            let name: String = name
                .chars()
                .take_while(|c| c.is_ascii_alphanumeric() || *c == '_')
                .collect();
            quoted += &format!("{}\"${{D_{name}?}}\"", quote(&literal.join(" ")));
            literal = vec![String::new()];
        }
    }
    let rest = literal.join(" ");
    if rest.is_empty() {
        quoted
    } else {
        quoted + &quote(&rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn every_spelling_of_a_definition_is_hidden() {
        for line in [
            "-DK=swordfish",
            "-D K=swordfish",
            "-Wp,-DA=1,-DK=swordfish,-MD",
            "-Wp,-D,K=swordfish",
            "-Xclang -D -Xclang K=swordfish",
            "--define-macro=K=swordfish",
            "'-DK(a)=\"swordfish\"'",
            "--config 'env.K=\"swordfish\"'",
        ] {
            let message =
                Secrets::of(&words(line), []).hide_in_message("no 'sword' in swordfish.h");
            assert_eq!(message, "no '<hidden>' in <hidden>.h", "{line}");
            assert!(
                !quote_without_values(&words(line)).contains("sword"),
                "{line}"
            );
        }
        assert_eq!(
            quote_without_values(&words("-O2 -DK=1 -DNDEBUG -std=c99")),
            r#"'-O2 -DK='"${D_K?}"' -DNDEBUG -std=c99'"#
        );
    }

    #[test]
    fn a_string_keeps_its_length_and_its_escapes() {
        let secrets = Secrets::of(&words("-DK=0Abc"), ["caf\u{e9}"]);
        let line = |string| format!("@s = constant [12 x i8] c\"{string}\", align 1\n");
        let hidden = secrets.hide_in_ir(&line(r"\0Abc0Abccaf\C3\A9"));
        assert_eq!(hidden, line(r"\0Abcxxxxxxxxx"));
    }
}
