//! The orders in which the analyses visit a function's blocks and a module's functions.

use crate::mir::Function;

/// The nodes that `roots` reach, each after those it leads to, cycles aside.
pub fn post_order<I: Iterator<Item = usize>>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    edges: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut seen = vec![false; node_count];
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for root in roots {
        if !std::mem::replace(&mut seen[root], true) {
            path.push((root, edges(root)));
        }
        while let Some((node, pending)) = path.last_mut() {
            match pending.find(|&next| !seen[next]) {
                Some(next) => {
                    seen[next] = true;
                    path.push((next, edges(next)));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

/// The indices of the blocks that the entry reaches, each before its successors, loops aside.
pub fn reverse_post_order(function: &Function) -> Vec<usize> {
    let blocks = &function.blocks;
    let successors = |block: usize| {
        blocks[block]
            .successors
            .iter()
            .map(|successor| successor.index)
    };
    let mut order = post_order(blocks.len(), 0..blocks.len().min(1), successors);
    order.reverse();
    order
}
