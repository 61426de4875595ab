//! Calling conventions, by LLVM's stable numbers.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallConv(pub u32);

macro_rules! conventions {
    ($($name:ident = $number:literal $keyword:literal,)*) => {
        impl CallConv {
            $(pub const $name: Self = Self($number);)*

            const KEYWORDS: &[(&str, Self)] = &[$(($keyword, Self::$name)),*];
        }
    };
}

conventions! {
    C = 0 "ccc",
    FAST = 8 "fastcc",
    COLD = 9 "coldcc",
    GHC = 10 "ghccc",
    HIPE = 11 "cc11",
    WEBKIT_JS = 12 "webkit_jscc",
    ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc",
    PRESERVE_ALL = 15 "preserve_allcc",
    SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc",
    TAIL = 18 "tailcc",
    CFGUARD_CHECK = 19 "cfguard_checkcc",
    SWIFT_TAIL = 20 "swifttailcc",
    PRESERVE_NONE = 21 "preserve_nonecc",
    X86_STDCALL = 64 "x86_stdcallcc",
    X86_FASTCALL = 65 "x86_fastcallcc",
    ARM_APCS = 66 "arm_apcscc",
    ARM_AAPCS = 67 "arm_aapcscc",
    ARM_AAPCS_VFP = 68 "arm_aapcs_vfpcc",
    X86_THISCALL = 70 "x86_thiscallcc",
    INTEL_OCL_BI = 77 "intel_ocl_bicc",
    X86_64_SYSV = 78 "x86_64_sysvcc",
    WIN64 = 79 "win64cc",
    X86_VECTORCALL = 80 "x86_vectorcallcc",
    HHVM = 81 "hhvmcc",
    HHVM_C = 82 "hhvm_ccc",
    X86_INTR = 83 "x86_intrcc",
    X86_REGCALL = 92 "x86_regcallcc",
    AARCH64_VECTOR = 97 "aarch64_vector_pcs",
    AARCH64_SVE_VECTOR = 98 "aarch64_sve_vector_pcs",
    AARCH64_SME_FROM_X0 = 102 "aarch64_sme_preservemost_from_x0",
    AARCH64_SME_FROM_X2 = 103 "aarch64_sme_preservemost_from_x2",
    GRAAL = 107 "graalcc",
    ARM64EC_THUNK_X64 = 108 "cc108",
    RISCV_VECTOR = 110 "riscv_vector_cc",
    AARCH64_SME_FROM_X1 = 111 "aarch64_sme_preservemost_from_x1",
    RISCV_VLS = 114 "riscv_vls_cc",
}

impl CallConv {
    /// Reads `fastcc` and the like, and `cc10`.
    pub fn from_keyword(word: &str) -> Option<Self> {
        match Self::KEYWORDS.iter().find(|(name, _)| *name == word) {
            Some((_, convention)) => Some(*convention),
            None => word.strip_prefix("cc")?.parse().ok().map(Self),
        }
    }
}

impl fmt::Display for CallConv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::KEYWORDS.iter().find(|(_, known)| known == self) {
            Some((keyword, _)) => f.write_str(keyword),
            None => write!(f, "cc{}", self.0),
        }
    }
}
