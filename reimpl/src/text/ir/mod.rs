//! Reads the facts that machine passes take from textual IR.

mod constant;
mod entities;
mod function;
mod tokens;
mod uses;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::error::Result;
use super::lexer::Token;
use crate::mir::Position;
use crate::mir::ir::{Attributes, Constant, Global, GlobalKind, Ir, TypeNode, Value};
use entities::Entities;
use tokens::{Tokens, name};

/// The `target triple` of a `.ll` file or of the IR in a `.mir` file.
pub fn find_triple(source: &str) -> Option<&str> {
    source.match_indices("triple").find_map(|(offset, word)| {
        let before = source[..offset]
            .trim_end_matches([' ', '\t'])
            .strip_suffix("target")?;
        let before = before.trim_end_matches([' ', '\t', '\u{feff}']);
        let value = source[offset + word.len()..]
            .trim_start()
            .strip_prefix('=')?;
        let (triple, _) = value.trim_start().strip_prefix('"')?.split_once('"')?;
        (!triple.is_empty() && (before.is_empty() || before.ends_with('\n'))).then_some(triple)
    })
}

pub(super) fn read_constant(text: &str, start: Position) -> Result<Value> {
    let mut tokens = Vec::new();
    Entities(Cursor::new(text, start)).entity(&mut tokens)?;
    Ok(Tokens(&tokens).typed_value())
}

/// A constant after its type, as in an entry of the constant pool.
pub fn parse_constant(text: &str) -> Option<Constant> {
    let mut tokens = Vec::new();
    Entities(Cursor::new(text, Position::default()))
        .entity(&mut tokens)
        .ok()?;
    Some(constant::constant(Tokens(&tokens)))
}

pub(super) fn read(cursor: Cursor) -> Result<Ir> {
    let mut ir = Ir::default();
    let mut uses = uses::Uses::default();
    let mut groups = FxHashMap::default();
    let mut flag_nodes = Vec::new();
    let mut flags = FxHashMap::default();
    let (mut entities, mut entity) = (Entities(cursor), Vec::new());
    while entities.entity(&mut entity)? {
        use Token::{Group, Local, Mark, Metadata, Open, Text, Word};
        uses.count(&entity);
        if let [Metadata(node), _, _, Open(b'{'), parts @ .., Token::Close] = &entity[..]
            && let Some(parts) = type_node(Tokens(parts))
        {
            ir.type_nodes.insert(format!("!{node}").into(), parts);
        }
        match &entity[..] {
            [Word(keyword @ ("define" | "declare")), rest @ ..] => {
                if let Some(function) = function::function(Tokens(rest), *keyword == "define") {
                    ir.add_function(function);
                }
            }
            [Word("target"), Word("triple"), _, Text(text), ..] => {
                ir.triple = Some(name(text).into())
            }
            [Word("target"), Word("datalayout"), _, Text(text), ..] => {
                ir.data_layout = Some(name(text).into())
            }
            [Word("attributes"), Group(number), Mark(b'='), rest @ ..] => {
                let (mut tokens, group) = (
                    Tokens(rest).step(),
                    groups.entry(format!("#{number}")).or_default(),
                );
                while tokens.peek().is_some() {
                    tokens.attribute(group);
                }
            }
            [Local(written), _, Word("type"), rest @ ..] => {
                let fields: Vec<_> = rest
                    .iter()
                    .copied()
                    .filter(|&token| token != Token::LineEnd)
                    .collect();
                ir.named_types.insert(name(written), Tokens(&fields).ty());
            }
            [Token::Global(written), Mark(b'='), rest @ ..] => {
                ir.globals.insert(name(written), global(Tokens(rest)));
            }
            [Metadata(node), _, _, Open(_), _, Text(text), Token::Close] => {
                (ir.metadata_strings).insert(format!("!{node}").into(), name(text));
            }
            [Metadata("llvm.module.flags"), nodes @ ..] => flag_nodes.extend_from_slice(nodes),
            [
                Metadata(_),
                _,
                Word("distinct"),
                Metadata("DICompileUnit"),
                fields @ ..,
            ] => {
                let kinds = ["FullDebug", "LineTablesOnly", "DebugDirectivesOnly"];
                ir.has_debug_info |= kinds.into_iter().any(|kind| fields.contains(&Word(kind)));
            }
            [
                Metadata(node),
                _,
                _,
                Open(_),
                Word("i32"),
                _,
                _,
                _,
                Text(key),
                _,
                _,
                Word(value) | Text(value),
                _,
            ] => {
                flags.insert(*node, (name(key), name(value)));
            }
            _ => {}
        }
    }
    ir.module_flags
        .0
        .extend(flag_nodes.iter().filter_map(|token| match token {
            Token::Metadata(node) => flags.remove(node),
            _ => None,
        }));
    for function in &mut ir.functions {
        expand_groups(&mut function.attributes, &groups);
        function
            .calls
            .iter_mut()
            .for_each(|call| expand_groups(&mut call.attributes, &groups));
    }
    uses.apply(&mut ir);
    Ok(ir)
}

fn type_node(tokens: Tokens) -> Option<TypeNode> {
    let mut node = TypeNode::default();
    for (place, part) in tokens.parts().enumerate() {
        match part.0 {
            [_, Token::Text(_)] if place == 0 => node.has_name = true,
            [Token::Metadata(other)] => node.types.push(format!("!{other}").into()),
            [Token::Word("i64"), Token::Word(offset)] => node.offsets.push(offset.parse().ok()?),
            _ => return None,
        }
    }
    Some(node)
}

fn global(mut tokens: Tokens) -> Global {
    let mut typed = tokens;
    let (_, head) = tokens.result();
    let keywords = head.attributes;
    let kind = if keywords.has("alias") {
        // A constant expression may follow without its type.
        let mut aliasee = tokens.parts().nth(1).unwrap_or(Tokens(&[]));
        let is_untyped = matches!(
            aliasee.peek(),
            Some(Token::Word("bitcast" | "getelementptr" | "addrspacecast"))
        );
        GlobalKind::Alias(if is_untyped {
            aliasee.value()
        } else {
            aliasee.typed_value()
        })
    } else if keywords.has("ifunc") {
        GlobalKind::IFunc
    } else {
        GlobalKind::Variable {
            constant: keywords.has("constant"),
        }
    };
    typed.until(|rest| matches!(rest[0], Token::Word("constant" | "global")));
    typed.step();
    Global {
        initializer: keywords.has("private").then(|| constant::constant(typed)),
        kind,
        binding: function::binding(&keywords),
        thread_local: keywords.has("thread_local"),
    }
}

fn expand_groups(attributes: &mut Attributes, groups: &FxHashMap<String, Attributes>) {
    let named: Vec<_> = attributes
        .0
        .extract_if(.., |(key, _)| key.starts_with('#'))
        .collect();
    for group in named.iter().filter_map(|(key, _)| groups.get(&**key)) {
        attributes.0.extend_from_slice(&group.0);
    }
}
