//! Demangles the names of C++ and Rust functions.

use std::borrow::Cow;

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

impl Case {
    /// The symbol of the function that the IR defines under `name`, which may also be demangled,
    /// with or without the parameters.
    pub fn symbol_of(&self, name: &str) -> Option<&str> {
        let headers = self.text.lines().filter(|line| line.starts_with("define "));
        let symbols: Vec<_> = headers.filter_map(defined_symbol).collect();
        let is_meant = |symbol: &&&str| {
            let readable = demangle(symbol);
            readable
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
        };
        (symbols.iter().find(|symbol| **symbol == name))
            .or_else(|| symbols.iter().find(is_meant))
            .copied()
    }
}

fn defined_symbol(header: &str) -> Option<&str> {
    let rest = header.split_once('@')?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split('(').next(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
