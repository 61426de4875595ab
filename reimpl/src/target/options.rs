//! The llc flags that describe a compilation, as plain data.

/// Names have no dashes, and a flag without a value has the empty one. `-O2` is `("O", "2")`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(Vec<(String, String)>);

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(flags: I) -> Self {
        Self(
            flags
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }
}

impl Options {
    /// Every value of a flag that may be repeated, such as `mattr`.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |flag| flag.0 == name)
            .map(|flag| flag.1.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// A boolean flag, if it was given.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.get(name)
            .map(|value| !matches!(value, "0" | "false" | "False" | "FALSE"))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub fn opt_level(&self) -> u32 {
        self.get("O")
            .and_then(|level| level.parse().ok())
            .unwrap_or(2)
    }

    pub fn ipra(&self) -> bool {
        self.is_on("enable-ipra")
    }
}
