//! Makes a function valid: it reads only what is defined, and its blocks state what is live.

use super::palette::Places;

/// One or more instructions, which stay or go together.
#[derive(Default)]
pub(super) struct Line {
    pub text: String,
    pub reads: Places,
    /// What may be read after it.
    pub defines: Places,
    /// What may no longer be read, unless it is in `defines`.
    pub spoils: Places,
    /// Where the earlier value ends.
    pub kills: Places,
}

pub(super) struct Block {
    pub lines: Vec<Line>,
    pub successors: Vec<usize>,
}

/// Whether each block can be reached from the first.
pub(super) fn reachable(blocks: &[Block]) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; blocks.len()], vec![0]);
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut reached[next], true) {
            pending.extend(&blocks[next].successors);
        }
    }
    reached
}

/// What is defined at the end of each block, once the lines that read anything else are gone.
/// Everything is defined on entry.
pub(super) fn drop_undefined_reads(blocks: &mut [Block]) -> Vec<Places> {
    let after = |defined: Places, line: &Line| defined & !line.spoils | line.defines;
    loop {
        let mut at_start = vec![Places::MAX; blocks.len()];
        let mut at_end = at_start.clone();
        until_settled(&mut at_start, |at_start| {
            for (number, block) in blocks.iter().enumerate() {
                at_end[number] = block.lines.iter().fold(at_start[number], after);
                (block.successors.iter()).for_each(|&next| at_start[next] &= at_end[number]);
            }
        });
        let mut is_valid = true;
        for (block, mut defined) in blocks.iter_mut().zip(at_start) {
            block.lines.retain(|line| {
                let may_stay = line.reads & !defined == 0;
                is_valid &= may_stay;
                if may_stay {
                    defined = after(defined, line);
                }
                may_stay
            });
        }
        if is_valid {
            return at_end;
        }
    }
}

/// What is live at the start of each block.
pub(super) fn live_ins(blocks: &[Block]) -> Vec<Places> {
    let mut live = vec![0; blocks.len()];
    until_settled(&mut live, |live| {
        for (number, block) in blocks.iter().enumerate().rev() {
            let at_end = block
                .successors
                .iter()
                .fold(0, |set, &next| set | live[next]);
            live[number] = (block.lines.iter()).rfold(at_end, |set, it| set & !it.kills | it.reads);
        }
    });
    live
}

fn until_settled(sets: &mut [Places], mut round: impl FnMut(&mut [Places])) {
    loop {
        let before = sets.to_vec();
        round(sets);
        if before == sets {
            return;
        }
    }
}
