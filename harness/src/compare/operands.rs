//! Reduces MIR text to what it says about registers. This is a scanner and not our parser, so
//! that a slip of the parser cannot hide on both sides of a comparison.

use regdiff_reimpl::target::Target;

const FLAGS: [&str; 9] = [
    "implicit",
    "implicit-def",
    "def",
    "dead",
    "killed",
    "undef",
    "internal",
    "early-clobber",
    "renamable",
];
const LISTS: [&str; 2] = ["CustomRegMask(", "liveout("];

/// The instructions in the text of a machine function, each with the index of its line.
pub fn instruction_lines(function: &str) -> impl Iterator<Item = (usize, &str)> {
    let body = (function.lines().enumerate())
        .skip_while(|(_, line)| !line.starts_with("body:"))
        .skip(1);
    let others = ["bb.", "successors:", "liveins:", ";", "}", "...", "---"];
    body.map(|(index, line)| (index, line.trim()))
        .filter(move |(_, line)| {
            !line.is_empty() && !others.iter().any(|start| line.starts_with(start))
        })
}

/// An instruction's opcode, masks, live-out sets and physical registers with their flags.
pub fn register_words(instruction: &str, target: &Target) -> String {
    let sigil = target.dialect.syntax.register_sigil;
    let tables = &target.tables;
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_-.$%@&!".contains(c);
    let (mut words, mut kept) = (Vec::new(), 0);
    let mut rest = instruction;
    while !rest.is_empty() && !rest.starts_with("::") {
        let through = |open: &str, close: &str| {
            let inside = rest.strip_prefix(open)?;
            Some(
                inside
                    .find(close)
                    .map_or(rest.len(), |end| open.len() + end + close.len()),
            )
        };
        let list = LISTS.iter().find_map(|open| through(open, ")"));
        let length = (list.or_else(|| through("\"", "\"")))
            .or_else(|| through("/*", "*/"))
            .unwrap_or_else(|| rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        let (word, after) =
            rest.split_at(length.max(rest.chars().next().map_or(0, char::len_utf8)));
        rest = after.trim_start();
        let is_register = |name| name == "noreg" || tables.reg(name).is_some();
        if FLAGS.contains(&word) {
            words.push(word);
        } else if list.is_some()
            || word.strip_prefix(sigil).is_some_and(is_register)
            || tables.opcode(word).is_some()
            || tables.mask(word).is_some()
        {
            words.push(word);
            kept = words.len();
        } else {
            // The flags were those of a virtual register.
            words.truncate(kept);
        }
        // Its registers are DWARF numbers, which llc prints back under one name of its choice.
        if word == "CFI_INSTRUCTION" {
            break;
        }
    }
    words.join(" ")
}

/// A machine function's `calleeSavedRegisters` on one line.
pub fn callee_saved_words(function: &str) -> Option<String> {
    let header = function.split("\nbody:").next()?;
    let (_, list) = header.split_once("\ncalleeSavedRegisters:")?;
    let items = list.split(']').next()?.split(['[', ',', ' ', '\n', '\'']);
    let registers: Vec<_> = items.filter(|item| !item.is_empty()).collect();
    Some(format!(
        "calleeSavedRegisters: [ {} ]",
        registers.join(", ")
    ))
}

/// Whether a place in MIR text lies in a mask, a live-out set or a callee-saved list.
pub fn is_in_register_list(text: &str, (line, column): (usize, usize)) -> bool {
    let lines: Vec<_> = text.lines().take(line).collect();
    let field = lines
        .iter()
        .rfind(|line| line.starts_with(char::is_alphabetic));
    let before = lines
        .last()
        .and_then(|line| line.get(..column.saturating_sub(1)));
    let is_open = |list: &&str| {
        let inside = before.and_then(|before| before.rsplit_once(list));
        inside.is_some_and(|(_, inside)| !inside.contains(')'))
    };
    field.is_some_and(|field| field.starts_with("calleeSavedRegisters:"))
        || LISTS.iter().any(is_open)
}

#[cfg(test)]
mod tests {
    use regdiff_reimpl::target::Options;

    use super::*;

    fn words(instruction: &str) -> String {
        register_words(
            instruction,
            &Target::new(19, "x86_64-linux-gnu", Options::default()).unwrap(),
        )
    }

    #[test]
    fn keeps_only_what_speaks_of_physical_registers() {
        assert_eq!(
            words(
                "dead %1:gr32 = MOV32rm killed $rdi, 1, $noreg, @\"a $rax\", $noreg /* $rbx */ :: (load from $rcx)"
            ),
            "MOV32rm killed $rdi $noreg $noreg"
        );
        assert_eq!(
            words("CFI_INSTRUCTION offset $ebp, -16"),
            words("CFI_INSTRUCTION offset $rbp, -16")
        );
    }

    #[test]
    fn hides_no_change_to_a_register_a_flag_or_a_mask() {
        let original = "CALL64r killed $rax, CustomRegMask($bh,$bl), implicit $rsp";
        for (old, new) in [
            ("CALL64r", "CALL32r"),
            ("killed ", ""),
            ("$rax", "$rcx"),
            ("$bh,$bl", "$bl,$bh"),
            ("$bh,$bl", "$bh, $bl"),
            ("CustomRegMask($bh,$bl)", "csr_64"),
            ("implicit", "implicit-def"),
        ] {
            assert_ne!(words(original), words(&original.replace(old, new)), "{old}");
        }
    }

    #[test]
    fn an_empty_list_differs_from_an_absent_one() {
        assert_eq!(callee_saved_words("---\nname: f\nbody: |\n"), None);
        assert_eq!(
            callee_saved_words("---\ncalleeSavedRegisters: [ '$rbx',\n   '$rbp' ]\nbody: |\n")
                .unwrap(),
            "calleeSavedRegisters: [ $rbx, $rbp ]"
        );
        assert!(callee_saved_words("---\ncalleeSavedRegisters: [  ]\n").is_some());
    }
}
