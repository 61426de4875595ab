//! The operator of each integer opcode, and the width of its second operand. Whether that is a
//! register, an immediate or in memory is told by the opcode's operands.

use crate::verify::semantics::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Load,
    LoadReversed,
    LoadAndTest,
    LoadOnCondition,
    InsertByte,
    Negate,
    Absolute,
    NegativeAbsolute,
    Add {
        signed: bool,
    },
    Subtract {
        signed: bool,
    },
    AddWithCarry,
    SubtractWithBorrow,
    Multiply,
    MultiplyWide {
        signed: bool,
    },
    Divide {
        signed: bool,
    },
    Compare {
        signed: bool,
    },
    Logic {
        op: Op,
        inverts_second: bool,
        inverts_result: bool,
    },
    Shift(Op),
    Rotate,
    FindLeftmostOne,
    CountOnes,
}

/// The bits of the second operand and whether their sign is extended, if it is not as wide as the first.
pub type Extension = Option<(u32, bool)>;

const fn signed(bits: u32) -> Extension {
    Some((bits, true))
}

const fn unsigned(bits: u32) -> Extension {
    Some((bits, false))
}

const fn logic(op: Op, inverts_second: bool, inverts_result: bool) -> Operator {
    Operator::Logic {
        op,
        inverts_second,
        inverts_result,
    }
}

/// A `Mux` pseudo-instruction becomes one opcode for the low half of a register and another for the high half.
pub fn family(name: &str) -> Option<(Operator, Extension)> {
    use Operator::*;
    const ADD: Operator = Add { signed: true };
    const ADD_LOGICAL: Operator = Add { signed: false };
    const SUBTRACT: Operator = Subtract { signed: true };
    const SUBTRACT_LOGICAL: Operator = Subtract { signed: false };
    const COMPARE: Operator = Compare { signed: true };
    const COMPARE_LOGICAL: Operator = Compare { signed: false };
    Some(match name {
        "LR" | "LGR" | "L" | "LY" | "LFH" | "LMux" | "LG" | "LRL" | "LGRL" => (Load, None),
        "LB" | "LBH" | "LBMux" | "LGB" | "LBR" | "LGBR" => (Load, signed(8)),
        "LH" | "LHY" | "LHH" | "LHMux" | "LGH" | "LHR" | "LGHR" | "LHRL" | "LGHRL" => {
            (Load, signed(16))
        }
        "LHI" | "LHIMux" | "LGHI" => (Load, signed(16)),
        "LGF" | "LGFR" | "LGFRL" | "LGFI" => (Load, signed(32)),
        "LLC" | "LLCH" | "LLCMux" | "LLGC" | "LLCR" | "LLCRMux" | "LLGCR" => (Load, unsigned(8)),
        "LLH" | "LLHH" | "LLHMux" | "LLGH" | "LLHR" | "LLHRMux" | "LLGHR" => (Load, unsigned(16)),
        "LLHRL" | "LLGHRL" => (Load, unsigned(16)),
        "LLGF" | "LLGFR" | "LLGFRL" | "IILF" | "IIHF" | "IIFMux" => (Load, unsigned(32)),
        "LLGTR" => (Load, unsigned(31)),
        "LRV" | "LRVG" | "LRVR" | "LRVGR" => (LoadReversed, None),
        "LT" | "LTG" | "LTR" | "LTGR" => (LoadAndTest, None),
        "LTGF" | "LTGFR" => (LoadAndTest, signed(32)),
        "LOC" | "LOCG" | "LOCFH" | "LOCMux" | "LOCR" | "LOCGR" | "LOCFHR" | "LOCRMux" => {
            (LoadOnCondition, None)
        }
        "LOCHI" | "LOCGHI" | "LOCHHI" | "LOCHIMux" => (LoadOnCondition, signed(16)),
        "SELR" | "SELGR" | "SELFHR" | "SELRMux" => (LoadOnCondition, None),
        "IC" | "ICY" | "IC32" | "IC32Y" => (InsertByte, unsigned(8)),
        "LCR" | "LCGR" => (Negate, None),
        "LCGFR" => (Negate, signed(32)),
        "LPR" | "LPGR" => (Absolute, None),
        "LPGFR" => (Absolute, signed(32)),
        "LNR" | "LNGR" => (NegativeAbsolute, None),
        "LNGFR" => (NegativeAbsolute, signed(32)),

        "A" | "AY" | "AG" | "AR" | "ARK" | "AGR" | "AGRK" => (ADD, None),
        "ASI" | "AGSI" => (ADD, signed(8)),
        "AH" | "AHY" | "AGH" | "AHI" | "AHIK" | "AHIMux" | "AHIMuxK" | "AGHI" | "AGHIK" => {
            (ADD, signed(16))
        }
        "AGF" | "AGFR" | "AFI" | "AFIMux" | "AIH" | "AGFI" => (ADD, signed(32)),
        "AL" | "ALY" | "ALG" | "ALR" | "ALRK" | "ALGR" | "ALGRK" => (ADD_LOGICAL, None),
        "ALSI" | "ALGSI" => (ADD_LOGICAL, signed(8)),
        "ALHSIK" | "ALGHSIK" => (ADD_LOGICAL, signed(16)),
        "ALGF" | "ALGFR" | "ALFI" | "ALGFI" => (ADD_LOGICAL, unsigned(32)),
        "ALC" | "ALCG" | "ALCR" | "ALCGR" => (AddWithCarry, None),
        "S" | "SY" | "SG" | "SR" | "SRK" | "SGR" | "SGRK" => (SUBTRACT, None),
        "SH" | "SHY" | "SGH" => (SUBTRACT, signed(16)),
        "SGF" | "SGFR" => (SUBTRACT, signed(32)),
        "SL" | "SLY" | "SLG" | "SLR" | "SLRK" | "SLGR" | "SLGRK" => (SUBTRACT_LOGICAL, None),
        "SLGF" | "SLGFR" | "SLFI" | "SLGFI" => (SUBTRACT_LOGICAL, unsigned(32)),
        "SLB" | "SLBG" | "SLBR" | "SLBGR" => (SubtractWithBorrow, None),

        "MS" | "MSY" | "MSG" | "MSR" | "MSGR" | "MSC" | "MSGC" | "MSRKC" | "MSGRKC" => {
            (Multiply, None)
        }
        "MH" | "MHY" | "MGH" | "MHI" | "MGHI" => (Multiply, signed(16)),
        "MSGF" | "MSGFR" | "MSFI" | "MSGFI" => (Multiply, signed(32)),
        "MG" | "MGRK" => (MultiplyWide { signed: true }, signed(64)),
        "MLG" | "MLGR" => (MultiplyWide { signed: false }, unsigned(64)),
        "DSG" | "DSGR" => (Divide { signed: true }, signed(64)),
        "DSGF" | "DSGFR" => (Divide { signed: true }, signed(32)),
        "DLG" | "DLGR" => (Divide { signed: false }, unsigned(64)),
        "DL" | "DLR" => (Divide { signed: false }, unsigned(32)),

        "C" | "CY" | "CHF" | "CMux" | "CG" | "CR" | "CGR" | "CRL" | "CGRL" => (COMPARE, None),
        "CH" | "CHY" | "CGH" | "CHRL" | "CGHRL" | "CHI" | "CHIMux" | "CGHI" => {
            (COMPARE, signed(16))
        }
        "CHHSI" | "CHSI" | "CGHSI" => (COMPARE, signed(16)),
        "CGF" | "CGFR" | "CGFRL" | "CFI" | "CFIMux" | "CIH" | "CGFI" => (COMPARE, signed(32)),
        "CL" | "CLY" | "CLHF" | "CLMux" | "CLG" | "CLR" | "CLGR" | "CLRL" | "CLGRL" => {
            (COMPARE_LOGICAL, None)
        }
        "CLI" | "CLIY" => (COMPARE_LOGICAL, unsigned(8)),
        "CLHRL" | "CLGHRL" | "CLHHSI" | "CLFHSI" | "CLGHSI" => (COMPARE_LOGICAL, unsigned(16)),
        "CLGF" | "CLGFR" | "CLGFRL" | "CLFI" | "CLFIMux" | "CLIH" | "CLGFI" => {
            (COMPARE_LOGICAL, unsigned(32))
        }

        "N" | "NY" | "NG" | "NR" | "NRK" | "NGR" | "NGRK" | "NI" | "NIY" => {
            (logic(Op::And, false, false), None)
        }
        "O" | "OY" | "OG" | "OR" | "ORK" | "OGR" | "OGRK" | "OI" | "OIY" => {
            (logic(Op::Or, false, false), None)
        }
        "X" | "XY" | "XG" | "XR" | "XRK" | "XGR" | "XGRK" | "XI" | "XIY" => {
            (logic(Op::Xor, false, false), None)
        }
        "NCRK" | "NCGRK" => (logic(Op::And, true, false), None),
        "OCRK" | "OCGRK" => (logic(Op::Or, true, false), None),
        "NNRK" | "NNGRK" => (logic(Op::And, false, true), None),
        "NORK" | "NOGRK" => (logic(Op::Or, false, true), None),
        "NXRK" | "NXGRK" => (logic(Op::Xor, false, true), None),

        "SLL" | "SLLK" | "SLLG" => (Shift(Op::ShiftLeft), None),
        "SRL" | "SRLK" | "SRLG" => (Shift(Op::ShiftRight { signed: false }), None),
        "SRA" | "SRAK" | "SRAG" => (Shift(Op::ShiftRight { signed: true }), None),
        "RLL" | "RLLG" => (Rotate, None),
        "FLOGR" => (FindLeftmostOne, unsigned(64)),
        "POPCNT" | "POPCNTOpt" => (CountOnes, None),
        _ => return None,
    })
}

/// The width of a first operand that is in memory.
pub fn storage_bits(name: &str) -> u32 {
    match name {
        "AGSI" | "ALGSI" | "CGHSI" | "CLGHSI" => 64,
        "ASI" | "ALSI" | "CHSI" | "CLFHSI" => 32,
        "CHHSI" | "CLHHSI" => 16,
        _ => 8,
    }
}
