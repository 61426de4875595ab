//! Target triples, read as leniently as LLVM's `Triple::normalize` reads them.

/// An LLVM back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arch {
    X86,
    AArch64,
    SystemZ,
    PowerPc,
    Arm,
    RiscV,
}

impl Arch {
    pub const ALL: [Self; 6] = [
        Self::X86,
        Self::AArch64,
        Self::SystemZ,
        Self::PowerPc,
        Self::Arm,
        Self::RiscV,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::X86 => "x86",
            Self::AArch64 => "aarch64",
            Self::SystemZ => "systemz",
            Self::PowerPc => "powerpc",
            Self::Arm => "arm",
            Self::RiscV => "riscv",
        }
    }
}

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
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the triple `{0}` names none of regdiff's targets: x86, AArch64, SystemZ, PowerPC, ARM and RISC-V"
)]
pub struct UnknownTriple(pub String);

impl Triple {
    pub fn parse(text: &str) -> Result<Self, UnknownTriple> {
        let (arch, is_64_bit) = text
            .split('-')
            .find_map(read_arch)
            .ok_or_else(|| UnknownTriple(text.to_owned()))?;
        let os = text.split('-').find_map(read_os).unwrap_or(Os::Other);
        Ok(Self {
            text: text.to_owned(),
            arch,
            os,
            is_64_bit,
        })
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

    pub fn is_x32(&self) -> bool {
        self.arch == Arch::X86 && self.is_64_bit && (self.has("gnux32") || self.has("muslx32"))
    }

    pub fn is_thumb(&self) -> bool {
        self.arch_name().starts_with("thumb")
    }

    pub fn is_little_endian(&self) -> bool {
        let name = self.arch_name();
        match self.arch {
            Arch::SystemZ => false,
            Arch::PowerPc => name.ends_with("le"),
            _ => !name.contains("eb") && !name.ends_with("be"),
        }
    }

    pub fn is_darwin(&self) -> bool {
        self.os == Os::Darwin
    }

    pub fn is_windows(&self) -> bool {
        self.os == Os::Windows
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
            Os::Aix => ObjectFormat::XCoff,
            Os::ZOs => ObjectFormat::Goff,
            Os::Linux | Os::Other => ObjectFormat::Elf,
        }
    }

    /// The name of this triple's ABI if it is one whose conventions regdiff does not know.
    pub fn foreign_abi(&self) -> Option<&'static str> {
        match (self.os, self.arch_name()) {
            (Os::Aix, _) => Some("AIX"),
            (Os::ZOs, _) => Some("z/OS"),
            (_, "arm64ec") => Some("arm64ec"),
            (_, "arm64_32" | "aarch64_32") => Some("arm64_32"),
            _ => None,
        }
    }
}

fn read_arch(name: &str) -> Option<(Arch, bool)> {
    Some(match name {
        "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => (Arch::X86, false),
        "x86_64" | "x86_64h" | "amd64" => (Arch::X86, true),
        "s390x" | "systemz" => (Arch::SystemZ, true),
        "powerpc" | "powerpcspe" | "powerpcle" | "ppc" | "ppcle" | "ppc32" | "ppc32le" => {
            (Arch::PowerPc, false)
        }
        "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => (Arch::PowerPc, true),
        "riscv32" | "riscv32be" => (Arch::RiscV, false),
        "riscv64" | "riscv64be" => (Arch::RiscV, true),
        _ if name.starts_with("aarch64") || name.starts_with("arm64") => (Arch::AArch64, true),
        _ if ["arm", "thumb", "xscale"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            (Arch::Arm, false)
        }
        _ => return None,
    })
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
