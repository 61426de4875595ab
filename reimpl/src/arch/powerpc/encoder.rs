//! PowerPC's machine code and relocations.

use std::borrow::Cow;

use super::PowerPc;
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Entries, Environment, Fetched, Form, Links, Mode, is_like,
    link, listed,
};
use crate::verify::semantics::{Machine, Signature};

/// The disassembler knows only the opcodes for 32-bit registers. A conditional branch is `gBC` with its BO field.
const FORMS: &[(&str, &str)] = &[
    (
        "BL8_NOP BL_NOP BL8_NOP_RM BL_NOP_RM BL8_NOP_TLS",
        "BL 0; NOP",
    ),
    ("BL8 BL8_RM BL_RM BL8_TLS* BL_TLS", "BL 0"),
    ("BL8_NOTOC*", "BL 0:notoc"),
    ("BLA8_NOP*", "BLA 0; NOP"),
    ("BCTRL8_LDinto_toc*", "BCTRL; LD $x2 0 1"),
    ("BCTRL_LWZinto_toc*", "BCTRL; LWZ $r2 0 1"),
    ("BCTRL8* BCTRL_RM", "BCTRL"),
    ("TAILB TAILB8", "B 0"),
    ("TAILBA TAILBA8", "BA 0"),
    ("TAILBCTR TAILBCTR8", "BCTR"),
    ("EH_SjLj_Setup UNENCODED_NOP", ""),
    ("BC", "gBC #12 0 1"),
    ("BCn", "gBC #4 0 1"),
    ("BCLR", "gBCLR #12 0 #0"),
    ("BCLRn", "gBCLR #4 0 #0"),
    ("BCLalways", "gBCL #20 ? 0"),
    (
        "MovePCtoLR MovePCtoLR8",
        "@call-to-next BL @.end | @call-to-next gBCL #20 ? @.end",
    ),
    ("ADDIStocHA8", "ADDIS 0 1 2:toc-ha"),
    ("ADDItocL ADDItocL8", "ADDI 0 1 2:toc-lo"),
    ("LDtocL", "LD 0 1:toc-entry-lo 2"),
    ("LDtoc LDtocJTI LDtocCPT LDtocBA", "LD 0 1:toc-entry 2"),
    ("ADDISgotTprelHA", "ADDIS 0 1 2:got-tprel-ha"),
    ("LDgotTprelL", "LD 0 1:got-tprel-lo 2"),
    ("LDgotTprelL32", "LWZ 0 1:got-tprel-lo 2"),
    ("ADDIStlsgdHA", "ADDIS 0 1 2:tlsgd-ha"),
    ("ADDItlsgdL ADDItlsgdL32", "ADDI 0 1 2:tlsgd-lo"),
    ("ADDIStlsldHA", "ADDIS 0 1 2:tlsld-ha"),
    ("ADDItlsldL ADDItlsldL32", "ADDI 0 1 2:tlsld-lo"),
    ("ADDISdtprelHA ADDISdtprelHA32", "ADDIS 0 1 2:dtprel-ha"),
    ("ADDIdtprelL ADDIdtprelL32", "ADDI 0 1 2:dtprel-lo"),
    ("PADDIdtprel", "PADDI 0 1 2:dtprel-lo"),
    ("GETtlsADDR GETtlsldADDR", "BL &__tls_get_addr; NOP"),
    (
        "GETtlsADDRPCREL GETtlsldADDRPCREL",
        "BL &__tls_get_addr:notoc",
    ),
    ("PseudoEIEIO", "ORI $r2 $r2 #0; ORI $r2 $r2 #0; EnforceIEIO"),
    ("TD", "TD 0 1 2"),
    ("TDI", "TDI 0 1 2"),
    ("TW", "TW 0 1 2"),
    ("TWI", "TWI 0 1 2"),
    ("LA LA8", "ADDI 0.."),
    ("ADD8 ADD8_", "ADD4 0.."),
    ("ADD8_rec", "ADD4_rec 0.."),
    ("CRSET", "CREQV 0 0 0"),
    ("CRUNSET", "CRXOR 0 0 0"),
    ("CRNOT", "CRNOR 0 1 1"),
    ("CR6SET", "CREQV $cr1eq $cr1eq $cr1eq"),
    ("CR6UNSET", "CRXOR $cr1eq $cr1eq $cr1eq"),
    ("V_SET0 V_SET0B V_SET0H", "VXOR 0 0 0"),
    ("V_SETALLONES*", "VSPLTISW 0 #-1"),
    ("XXLXORz XXLXORdpz XXLXORspz", "XXLXOR 0 0 0"),
    ("XXLEQVOnes", "XXLEQV 0 0 0"),
    ("XXLORf", "XXLOR 0.."),
    ("XXPERMDIs", "XXPERMDI 0 1 1 2"),
    ("XXSLDWIs", "XXSLDWI 0 1 1 2"),
    ("FABSD", "FABSS 0.."),
    ("FNABSD", "FNABSS 0.."),
    ("FNEGD", "FNEGS 0.."),
    ("FCPSGND", "FCPSGNS 0.."),
    ("FCMPUD", "FCMPUS 0.."),
    ("FCMPOD", "FCMPOS 0.."),
    ("FSELD", "FSELS 0.."),
    ("FRIMD", "FRIMS 0.."),
    ("FRIND", "FRINS 0.."),
    ("FRIPD", "FRIPS 0.."),
    ("FRIZD", "FRIZS 0.."),
    ("MFVRD", "MFVSRD 0.."),
    ("MFVRWZ", "MFVSRWZ 0.."),
    ("MTVRD", "MTVSRD 0.."),
    ("MTVRWA", "MTVSRWA 0.."),
    ("MTVRWZ", "MTVSRWZ 0.."),
    ("MTCTRloop MTCTR8loop", "MTCTR 0"),
];

const EXPANSIONS: &str = "MoveGOTtoLR UpdateGBR PPC32PICGOT PPC32GOT GETtlsADDR32 GETtlsldADDR32";

const LINKS: Links = Links {
    prefixes: "R_PPC64_ R_PPC_",
    markers: "TLS TLSGD TLSLD #123",
    rows: &[
        link("- plt", "B BL", "- REL24 PLTREL24 #116"),
        link("notoc pcrel", "B BL", "- #116"),
        link("-", "gBC*", "- REL14"),
        link("toc-ha", "ADDIS", "TOC16_HA").with(Mode::PerhapsIndirect),
        link("toc-lo", "d", "TOC16_LO").with(Mode::PerhapsIndirect),
        link("toc-lo", "ds", "TOC16_LO_DS").with(Mode::PerhapsIndirect),
        link("toc-entry-lo", "ds", "TOC16_LO_DS").with(Mode::Indirect),
        link("toc-entry", "ds", "TOC16_DS").with(Mode::Indirect),
        link("entry-ha", "ADDIS", "REL16_HA").with(Mode::From("entry")),
        link("entry-lo", "d", "REL16_LO").with(Mode::From("entry")),
        link("got", "d", "GOT16"),
        link("got", "d", "-").with(Mode::InSection(".got2", 0x8000)),
        link("ha", "ADDIS", "ADDR16_HA"),
        link("lo", "d", "ADDR16_LO"),
        link("tprel-ha", "ADDIS", "TPREL16_HA"),
        link("tprel-lo", "d ds", "TPREL16_LO TPREL16_LO_DS"),
        link("got-tprel-ha", "ADDIS", "GOT_TPREL16_HA"),
        link("got-tprel-lo", "d ds", "GOT_TPREL16_LO_DS GOT_TPREL16"),
        link("tlsgd-ha", "ADDIS", "GOT_TLSGD16_HA"),
        link("tlsgd-lo", "d", "GOT_TLSGD16_LO GOT_TLSGD16"),
        link("tlsld-ha", "ADDIS", "GOT_TLSLD16_HA"),
        link("tlsld-lo", "d", "GOT_TLSLD16_LO GOT_TLSLD16"),
        link("dtprel-ha", "ADDIS", "DTPREL16_HA"),
        link(
            "dtprel-lo",
            "d ds prefixed",
            "DTPREL16_LO DTPREL16_LO_DS #147",
        ),
        link("pcrel", "prefixed", "#132"),
        link("got-pcrel pcrel,got", "prefixed", "#133"),
        link("tprel tprel-pcrel pcrel,tprel", "prefixed", "#146"),
        link("got-tlsgd-pcrel pcrel,got,tlsgd", "prefixed", "#148"),
        link("got-tlsld-pcrel pcrel,got,tlsld", "prefixed", "#149"),
        link("got-tprel-pcrel pcrel,got,tprel", "prefixed", "#150"),
    ],
};

impl Encoder for PowerPc {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder::new(function, 4, &[0x38, 0x77, 0x77, 0x38])
    }

    fn length(&self, bytes: &[u8], decoder: &Decoder) -> usize {
        let first = bytes.get(if decoder.is_little_endian { 3 } else { 0 });
        if first.is_some_and(|it| it >> 2 == 1) {
            8
        } else {
            4
        }
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<Cow<'static, str>> {
        let short = [
            ("LI", "ADDI 0 $zero 1"),
            ("LIS", "ADDIS 0 $zero 1"),
            ("BDNZ", "gBC #16 $cr0lt 0"),
            ("BDZ", "gBC #18 $cr0lt 0"),
            ("BDNZLR", "gBCLR #16 $cr0lt #0"),
            ("BDZLR", "gBCLR #18 $cr0lt #0"),
        ];
        let desc = machine.tables.desc(decoded.opcode);
        let is_access =
            desc.may_load() || desc.may_store() || desc.operands.iter().any(|it| it.is_memory);
        match machine.opcode(decoded) {
            // The two lowest bits of BO say whether the branch is likely.
            "gBCat" => Some(format!("gBC #{} 2..", decoded.imm(0)? | decoded.imm(1)?).into()),
            // Some versions give a displacement without its sign.
            name if !name.starts_with('P') && is_access => {
                let place = decoded
                    .operands
                    .iter()
                    .position(|it| matches!(it.as_imm(), Some(0x8000..0x10000)))?;
                Some(
                    format!(
                        "{name} {} #{} {}..",
                        ["", "0", "0 1"].get(place)?,
                        decoded.imm(place)? as i16,
                        place + 1
                    )
                    .into(),
                )
            }
            name => listed(&short, name).map(Cow::from),
        }
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        let (name, machine) = (context.machine.opcode(instr), context.machine);
        let spelled = |text: String| Form::Spelled(text.into());
        // A predicate has the bit of the field above BO.
        let condition = || {
            let (predicate, field) = (instr.imm(0)?, machine.tables.reg_name(instr.reg(1)?));
            Some(format!(
                "#{} ${field}{}",
                predicate & 31,
                ["lt", "gt", "eq", "un"].get(usize::try_from(predicate >> 5).ok()?)?
            ))
        };
        let conditional = listed(
            &[
                ("BCC CTRL_DEP", ("gBC", "2")),
                ("BCCLR", ("gBCLR", "#0")),
                ("BCCCTR BCCCTR8", ("gBCCTR", "#0")),
            ],
            name,
        );
        if let Some(((opcode, last), condition)) =
            conditional.zip(conditional.and_then(|_| condition()))
        {
            return spelled(format!(
                "{opcode} {condition} {}",
                if name == "CTRL_DEP" { "@.end" } else { last }
            ));
        }
        // The jump comes before it, and it is left in the code as a word of zeros.
        if name.starts_with("TCRETURN") {
            return Form::Data {
                alignment: 1,
                label: String::new(),
                bytes: 4,
                entry: None,
            };
        }
        // Processors that cannot move one field of the condition register move all, or those of a mask.
        match (
            name.trim_end_matches('8'),
            instr.reg(0).map(|it| machine.tables.encoding(it)),
        ) {
            ("MFOCRF", _) => return spelled("MFOCRF 0 1 | MFCR 0".to_owned()),
            ("MTOCRF", Some(field)) => {
                return spelled(format!("MTOCRF 0 1 | MTCRF #{} 1", 0x80 >> (field & 7)));
            }
            _ => {}
        }
        // For a constant, llc has a target flag in the place of the offset, and prints neither.
        if name == "LWZtoc" {
            let is_offset = matches!(instr.operands.get(1), Some(Operand::Other(text)) if text.ends_with(" + 2"));
            return spelled(format!("LWZ 0 1:got//{} 2", if is_offset { 2 } else { 0 }));
        }
        if is_like(EXPANSIONS, name) {
            return Form::Expansion;
        }
        let narrow = narrow_opcode(name, machine);
        let thread_local = narrow.split_once("TLS").map(|it| it.0).and_then(|it| {
            if it.starts_with("ADD") {
                Some("ADD4")
            } else {
                it.ends_with('X').then_some(it)
            }
        });
        let thread = if context.decoder.is_64_bit {
            "$r13"
        } else {
            "$r2"
        };
        match (Form::listed(FORMS, name), thread_local) {
            (Some(form), _) => form,
            (_, Some(opcode)) => spelled(format!("{opcode} 0 1 {thread}")),
            _ => match machine
                .tables
                .opcode(&narrow)
                .and_then(|opcode| self.plain(&Instr::new(opcode, Vec::new()), machine))
            {
                Some(template) => Form::Spelled(template),
                None if narrow == name => Form::Itself,
                None => Form::renamed(&narrow),
            },
        }
    }

    /// A function of ELFv2 that uses the TOC finds it from its own address. Local callers enter after that.
    fn preamble(&self, context: &Environment) -> Option<&'static str> {
        const EITHER: &str = "ADDIS $r2 $r12 &.TOC.:entry-ha; ADDI $r2 $r2 &.TOC.:entry-lo | LD $x2 ? $r12; ADD4 $r2 $r2 $r12 | ";
        let machine = context.machine;
        let needs_table = |it: &Instr| {
            is_like(
                "ADDIStoc* LDtoc* ADDISgot* ADDIStls* BL8_NOP*",
                machine.opcode(it),
            ) && it.uses().any(|it| machine.tables.reg_name(it.reg) == "x2")
        };
        let is_needed =
            context.decoder.is_little_endian && context.function.instrs().any(needs_table);
        let template = if is_needed {
            EITHER.trim_end_matches([' ', '|'])
        } else {
            EITHER
        };
        context.decoder.is_64_bit.then_some(template)
    }

    /// The upper three bits are its logarithm. With 0 and 1, there is only one entry.
    fn local_entry(&self, flags: u8) -> u64 {
        (1 << (flags >> 5)) & !3
    }

    /// As a base, register 0 means zero.
    fn is_same_register(&self, registers: [PhysReg; 2], machine: &Machine) -> bool {
        let [one, other] =
            registers.map(
                |it| match machine.tables.reg_name(machine.lanes.whole(it)) {
                    // `setjmp` saves the base pointer even in a function that has none.
                    "zero" | "zero8" | "r0" | "bp" | "bp8" => "x0",
                    name => name,
                },
            );
        one == other && (one == "x0" || machine.tables.overlaps(registers[0], registers[1]))
    }

    /// The field of an immediate has 16 bits, and llc reads some with a sign and some without.
    fn is_same_immediate(&self, wanted: i64, at: &Fetched, operand: usize) -> bool {
        let has_either_sign = is_like("ADDI ADDIS ORI* XORI* ANDI* CMPL* TDI TWI", at.name);
        has_either_sign
            && (-0x8000..0x10000).contains(&wanted)
            && wanted as u16 == at.imm(operand) as u16
            || is_like("XXSPLTI*", at.name)
                && at.length == 8
                && wanted as u32 == at.imm(operand) as u32
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        is_like("NOP NOP_GT_PWR*", machine.opcode(decoded))
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        let (value, offset) = (
            at.imm(operand),
            if at.decoder.is_little_endian { 0 } else { 2 },
        );
        match at.name {
            "B" | "BL" => at.distance(value << 40 >> 38),
            "gBC" | "gBCL" if operand == 2 => at.distance(value << 50 >> 48),
            _ if at.length == 8 => AddressField {
                role: "prefixed",
                ..at.addend(value)
            },
            "ADDIS" => AddressField {
                offset,
                ..at.addend(value)
            },
            // These keep the two lowest bits of the field for themselves.
            name if is_like(
                "LD LDU STD STDU LWA LXSD LXSSP STXSD STXSSP LXV STXV LXVP STXVP",
                name,
            ) =>
            {
                AddressField {
                    role: "ds",
                    offset,
                    ..at.addend(value)
                }
            }
            _ => AddressField {
                role: "d",
                offset,
                ..at.addend(value)
            },
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("GETtls* *TLS*", "TLS TLSGD TLSLD"))
    }

    /// In the large code model, entries count from where the function has read the program counter.
    fn entries(&self, _instr: &Instr, context: &Environment) -> Option<Entries> {
        let machine = context.machine;
        let is_relative =
            context.function.properties.text("jumpTable.kind") == Some("label-difference32");
        let reads_pc = context
            .function
            .instrs()
            .any(|it| machine.opcode(it) == "MovePCtoLR8");
        (is_relative && reads_pc).then(|| Entries {
            bytes: 4,
            is_signed: true,
            scale: 1,
            base: Some("call-to-next".to_owned()),
            bias: 4,
        })
    }

    fn calls_thrifty_helper(&self, opcode: &str) -> bool {
        is_like("Move* PPC32PICGOT BCLalways", opcode)
    }
}

/// The opcode without the parts of its name that only give the classes of its registers.
fn narrow_opcode(name: &str, machine: &Machine) -> String {
    let without_sizes = name
        .replace("_32_64", "")
        .replace("_32", "")
        .replace("_64", "");
    let stem = without_sizes.split(['_', 'p']).next().unwrap_or_default();
    let shorter = stem
        .strip_suffix('8')
        .map(|it| format!("{it}{}", &without_sizes[stem.len()..]));
    let inner =
        Some(without_sizes.replacen('8', "", 1)).filter(|_| is_like("*8TLS* *8O* *8M*", name));
    let scalar = name.strip_suffix(['s', 'v']).map(str::to_owned);
    let known = [shorter, inner, scalar, Some(without_sizes.clone())]
        .into_iter()
        .flatten()
        .find(|it| machine.tables.opcode(it).is_some());
    known.unwrap_or_else(|| name.to_owned())
}
