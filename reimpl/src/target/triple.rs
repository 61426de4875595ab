//! Target triples, read as leniently as LLVM's `Triple::normalize` reads them.

use super::{Arch, UnknownTriple};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    /// macOS, iOS and their relatives.
    Darwin,
    Windows,
    Aix,
    ZOs,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
    XCoff,
    Goff,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple {
    /// As given.
    pub text: String,
    pub arch: Arch,
    pub os: Os,
    is_64_bit: bool,
    has_wide_pointers: bool,
    is_little_endian: bool,
}

impl Triple {
    pub fn parse(text: &str) -> Result<Self, UnknownTriple> {
        let (arch, is_64_bit) = text
            .split('-')
            .find_map(read_arch)
            .ok_or_else(|| UnknownTriple(text.to_owned()))?;
        let os = text.split('-').find_map(read_os).unwrap_or(Os::Other);
        let mut triple = Self {
            text: text.to_owned(),
            arch,
            os,
            is_64_bit,
            has_wide_pointers: false,
            is_little_endian: false,
        };
        triple.has_wide_pointers = is_64_bit && !arch.back_end().narrows_pointers(&triple);
        triple.is_little_endian = arch.back_end().is_little_endian(triple.arch_name());
        Ok(triple)
    }

    /// The architecture as it was spelt, such as `thumbv7m`.
    pub fn arch_name(&self) -> &str {
        self.text
            .split('-')
            .find(|part| read_arch(part).is_some())
            .unwrap_or_default()
    }

    /// Whether a part of the triple starts with `prefix`, as `ios7.0` does with `ios`.
    pub fn has(&self, prefix: &str) -> bool {
        self.text.split('-').any(|part| part.starts_with(prefix))
    }

    /// Of its registers: x32 has 32-bit pointers and counts as 64-bit.
    pub fn is_64_bit(&self) -> bool {
        self.is_64_bit
    }

    pub fn has_wide_pointers(&self) -> bool {
        self.has_wide_pointers
    }

    pub fn is_little_endian(&self) -> bool {
        self.is_little_endian
    }

    pub fn is_darwin(&self) -> bool {
        self.os == Os::Darwin
    }

    pub fn is_windows(&self) -> bool {
        self.os == Os::Windows
    }

    /// That of Windows and UEFI.
    pub fn is_coff(&self) -> bool {
        self.object_format() == ObjectFormat::Coff
    }

    pub fn object_format(&self) -> ObjectFormat {
        let last = self.text.rsplit('-').next().unwrap_or_default();
        match self.os {
            _ if last.ends_with("xcoff") => ObjectFormat::XCoff,
            _ if last.ends_with("coff") => ObjectFormat::Coff,
            _ if last.ends_with("elf") => ObjectFormat::Elf,
            _ if last.ends_with("macho") => ObjectFormat::MachO,
            Os::Darwin => ObjectFormat::MachO,
            Os::Windows => ObjectFormat::Coff,
            Os::Other if self.has("uefi") => ObjectFormat::Coff,
            Os::Aix => ObjectFormat::XCoff,
            Os::ZOs => ObjectFormat::Goff,
            Os::Linux | Os::Other => ObjectFormat::Elf,
        }
    }

    /// The name of this triple's ABI if it is one whose conventions regdiff does not know.
    pub fn foreign_abi(&self) -> Option<&'static str> {
        match self.os {
            Os::Aix => Some("AIX"),
            Os::ZOs => Some("z/OS"),
            _ => self.arch.back_end().foreign_abi(self.arch_name()),
        }
    }
}

fn read_arch(name: &str) -> Option<(Arch, bool)> {
    let read = |arch: Arch| Some((arch, arch.back_end().register_bits(name)? == 64));
    Arch::ALL.into_iter().find_map(read)
}

fn read_os(name: &str) -> Option<Os> {
    let systems: [(&[&str], Os); 5] = [
        (&["linux"], Os::Linux),
        (
            &[
                "darwin",
                "macos",
                "ios",
                "tvos",
                "watchos",
                "xros",
                "visionos",
                "driverkit",
                "bridgeos",
            ],
            Os::Darwin,
        ),
        (&["windows", "win32", "mingw", "cygwin"], Os::Windows),
        (&["aix"], Os::Aix),
        (&["zos"], Os::ZOs),
    ];
    let found = systems
        .iter()
        .find(|(prefixes, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    found.map(|(_, os)| *os)
}
