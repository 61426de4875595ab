//! Asks an llc what its named masks hold. MIR prints only a mask's name, so nothing else would show
//! that a patch has changed one.

use super::{Failure, Flags, Input, Language, Llc, Pass, Request};
use crate::process::Limits;

const HEADER: &str = "---\nname: masks\nbody: |\n  bb.0:\n";

impl Llc {
    /// With these flags, llc dumps its code with every register of each mask.
    pub const PRINTS_MASKS: &str = "-print-after-all -print-regmask-num-regs=-1";

    /// Each of `names` that this llc has, with the registers that the mask preserves. `None` if llc
    /// does not answer.
    pub fn named_masks<'a>(
        &self,
        triple: &str,
        mut names: Vec<&'a str>,
        limits: Limits,
    ) -> Option<Vec<(&'a str, Vec<String>)>> {
        let flags = Flags::default().with_triple(triple);
        let request = Request::assembly()
            .flag("run-pass", Some(Pass::VERIFIER.0))
            .flag("print-after-all", None)
            .flag("print-regmask-num-regs", Some("-1"));
        loop {
            // Every target has this opcode, and it takes any operand.
            let uses = names.iter().map(|name| format!("    BUNDLE {name}\n"));
            let text = format!("{HEADER}{}...\n", uses.collect::<String>());
            let command = self.command(&flags, &request, Input::Text(Language::Mir, &text));
            match self.ask(&command, &flags, limits) {
                Ok(output) => {
                    let masks: Vec<_> = output.stderr.lines().filter_map(registers).collect();
                    return (masks.len() >= names.len())
                        .then(|| names.into_iter().zip(masks).collect());
                }
                Err(Failure::Refused(refusal)) => {
                    let unknown = refusal.position?.0.checked_sub(HEADER.lines().count() + 1);
                    names.remove(unknown.filter(|&place| place < names.len())?);
                }
                Err(_) => return None,
            }
        }
    }
}

/// Reads `<regmask $bh $bl>`.
fn registers(line: &str) -> Option<Vec<String>> {
    let (list, _) = line.split_once("<regmask")?.1.split_once('>')?;
    let name = |word: &str| word.trim_start_matches(['$', '%']).to_owned();
    Some(list.split_whitespace().map(name).collect())
}
