//! Works out how each function is used: called, tail-called, or taken by address.

use rustc_hash::FxHashMap;

use super::tokens::name;
use crate::mir::ir::{Call, Callee, Ir, IrFunction, TailMark};
use crate::text::lexer::Token;

#[derive(Default)]
pub(super) struct Uses<'a>(FxHashMap<&'a str, Mentions>);

#[derive(Clone, Copy, Default)]
struct Mentions {
    /// Its own definition and its calls included.
    plain: usize,
    in_block_address: bool,
}

impl<'a> Uses<'a> {
    pub fn count(&mut self, entity: &[Token<'a>]) {
        if matches!(entity.first(), Some(Token::Metadata(_))) {
            return;
        }
        for (index, token) in entity.iter().enumerate() {
            let Token::Global(written) = token else {
                continue;
            };
            let mentions = self.0.entry(written).or_default();
            match entity[..index] {
                [.., Token::Word("blockaddress"), _] => mentions.in_block_address = true,
                [.., Token::Word("metadata"), _] => {}
                [.., Token::Group(record), _, _] if record.starts_with("dbg_") => {}
                _ => mentions.plain += 1,
            }
        }
    }

    pub fn apply(self, ir: &mut Ir) {
        let mut mentions = vec![Mentions::default(); ir.functions.len()];
        for (written, counted) in self.0 {
            if let Some(index) = ir.function_index(&name(written)) {
                mentions[index].plain += counted.plain;
                mentions[index].in_block_address |= counted.in_block_address;
            }
        }
        let mut calls = vec![(0, false); ir.functions.len()];
        for call in ir.functions.iter().flat_map(|function| &function.calls) {
            let Callee::Direct(callee) = &call.callee else {
                continue;
            };
            let Some(index) = ir.function_index(callee) else {
                continue;
            };
            calls[index].0 += usize::from(has_type_of(call, &ir.functions[index]));
            calls[index].1 |= matches!(call.tail, TailMark::Tail | TailMark::MustTail);
        }
        for ((function, mentions), (calls, tail)) in
            ir.functions.iter_mut().zip(mentions).zip(calls)
        {
            function.is_used = mentions.plain > 1;
            function.has_block_address = mentions.in_block_address;
            function.address_taken = mentions.plain > 1 + calls;
            function.is_tail_called = tail;
        }
    }
}

fn has_type_of(call: &Call, callee: &IrFunction) -> bool {
    let named = call.args.iter().take(call.fixed_args.unwrap_or(usize::MAX));
    call.result.ty == callee.result.ty
        && call.fixed_args.is_some() == callee.var_arg
        && named
            .map(|arg| &arg.ty)
            .eq(callee.params.iter().map(|param| &param.ty))
}
