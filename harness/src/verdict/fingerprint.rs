//! A short hash of some content, which stored files use to tell whether it has changed.

use std::fmt;
use std::io::{self, Write};

/// FNV-1a, which unlike the standard library's hash is the same in every build.
#[derive(Clone, Copy, Debug)]
pub struct Fingerprint(u64);

impl Default for Fingerprint {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Fingerprint {
    /// Takes in one part, and marks its end.
    #[must_use]
    pub fn and(mut self, part: impl AsRef<[u8]>) -> Self {
        self.absorb(part.as_ref());
        self.absorb(&[0]);
        self
    }

    pub fn and_file(mut self, path: &std::path::Path) -> io::Result<Self> {
        io::copy(&mut std::fs::File::open(path)?, &mut self)?;
        Ok(self.and(""))
    }

    fn absorb(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

impl Write for Fingerprint {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.absorb(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
