//! The names of functions: demangled, and as users write them.

use std::borrow::Cow;

use regdiff_reimpl::text::unescape;

use super::case::Case;

/// A C++ or Rust symbol in readable form. Any other stays as it is.
pub fn demangle(symbol: &str) -> Cow<'_, str> {
    // Rust's older scheme is also valid C++, and there ends in a hash.
    let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
    let rust = || {
        rustc_demangle::try_demangle(symbol)
            .ok()
            .map(|name| format!("{name:#}"))
    };
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let readable = is_rust
        .then(rust)
        .flatten()
        .or_else(|| symbol.starts_with("_Z").then(cpp)?);
    readable.map_or(symbol.into(), Cow::Owned)
}

/// Whether a user who writes `name` means this function. It is the symbol, or the end of the
/// demangled path, with or without template arguments and parameters.
pub fn is_called(symbol: &str, name: &str) -> bool {
    let readable = demangle(symbol);
    let ends_with_it = |path: &str| {
        (path.strip_suffix(name))
            .is_some_and(|start| start.is_empty() || start.ends_with("::") || start.ends_with(' '))
    };
    let path = without_parameters(&readable);
    symbol == name
        || [&readable, path, &plain_path(path)]
            .into_iter()
            .any(ends_with_it)
}

/// How many edits lead from `name` to the end of the function's path, and that path.
pub fn nearness(symbol: &str, name: &str) -> (usize, String) {
    let path = plain_path(without_parameters(&demangle(symbol)));
    let mut parts: Vec<_> = path.rsplit("::").take(name.split("::").count()).collect();
    parts.reverse();
    (strsim::damerau_levenshtein(&parts.join("::"), name), path)
}

fn without_parameters(readable: &str) -> &str {
    let Some(end) = readable
        .rfind(')')
        .filter(|&end| !readable[end..].contains("::"))
    else {
        return readable;
    };
    let mut depth = 0;
    let start = readable[..=end].char_indices().rev().find(|&(_, c)| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    });
    start.map_or(readable, |(start, _)| &readable[..start])
}

/// Without template arguments, and with Rust's `<Type as Trait>::method` as `Type::method`.
fn plain_path(path: &str) -> String {
    let (path, mut depth) = (path.strip_prefix('<').unwrap_or(path), 0_usize);
    let (mut plain, mut in_trait) = (String::new(), false);
    for (place, c) in path.char_indices() {
        match c {
            _ if plain
                .trim_end_matches(|c: char| c.is_ascii_punctuation())
                .ends_with("operator") =>
            {
                plain.push(c)
            }
            '<' => depth += 1,
            '>' if path[..place].ends_with('-') => {}
            '>' if depth == 0 => in_trait = false,
            '>' => depth -= 1,
            _ if depth == 0 && path[place..].starts_with(" as ") => in_trait = true,
            _ if depth == 0 && !in_trait => plain.push(c),
            _ => {}
        }
    }
    plain.trim_end_matches("::").replace("::::", "::")
}

impl Case {
    /// Those of the functions that it defines.
    pub fn symbols(&self) -> Vec<String> {
        let symbol = |line: &str| match line.strip_prefix("name:") {
            Some(name) => Some(name.trim().trim_matches(['\'', '"']).to_owned()),
            None => defined_symbol(line.trim_start().strip_prefix("define ")?),
        };
        self.text.lines().filter_map(symbol).collect()
    }

    /// The symbol that is `name`, else the first that [`is_called`] so.
    pub fn symbol_of(&self, name: &str) -> Option<String> {
        let meant = self.symbols().into_iter().filter(|it| is_called(it, name));
        meant.min_by_key(|symbol| symbol != name)
    }
}

/// `header` follows `define`.
pub fn defined_symbol(header: &str) -> Option<String> {
    let rest = header.split_once('@')?.1;
    let Some(quoted) = rest.strip_prefix('"') else {
        return Some(rest.split('(').next()?.trim_end().to_owned());
    };
    Some(unescape(quoted.split('"').next()?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_goes_by_the_end_of_its_path() {
        let iterator = "_ZN58_$LT$a..Parser$u20$as$u20$core..iter..traits..Iterator$GT$4next17h0123456789abcdefE";
        for (symbol, names, others) in [
            (
                "_ZN2ns6Parser4nextEi",
                "next|Parser::next|ns::Parser::next|Parser::next(int)",
                "ext|ser::next|Parser",
            ),
            (
                "_ZNK2ns6ParserIiE4nextEv",
                "Parser::next|Parser<int>::next",
                "Parser<char>::next",
            ),
            ("_ZN2ns3maxIiEET_S1_", "max|ns::max|max<int>", "ax|int"),
            ("_ZN2ns6ParserltEi", "Parser::operator<", "operator"),
            (iterator, "next|Parser::next", "Iterator"),
            ("inflate", "inflate", "flate"),
        ] {
            assert!(
                names.split('|').all(|name| is_called(symbol, name)),
                "{}",
                demangle(symbol)
            );
            assert!(
                !others.split('|').any(|name| is_called(symbol, name)),
                "{}",
                demangle(symbol)
            );
        }
    }

    #[test]
    fn only_mangled_names_change() {
        assert_eq!(demangle("_ZN2ns3addEii"), "ns::add(int, int)");
        assert_eq!(
            demangle("_ZN4core3fmt5write17h0123456789abcdefE"),
            "core::fmt::write"
        );
        assert_eq!(demangle("_RNvC5crate4name"), "crate::name");
        for plain in ["f", "i", "main", "_Zebra"] {
            assert_eq!(demangle(plain), plain);
        }
    }
}
