//! Reads a `define` or `declare`.

use super::tokens::{Tokens, name};
use crate::mir::ir::{
    Attributes, Binding, Call, Callee, Clause, Definition, IrFunction, Linkage, Pad, TailMark,
    Type, Value,
};
use crate::text::lexer::Token;

/// Reads what follows the keyword.
pub(super) fn function(mut tokens: Tokens, is_definition: bool) -> Option<IrFunction> {
    let (convention, result) = tokens.result();
    let Some(Token::Global(written)) = tokens.peek() else {
        return None;
    };
    tokens.step();
    let (params, var_arg) = tokens.group(b'(')?.without_ellipsis();
    let mut function = IrFunction {
        name: name(written),
        is_definition,
        binding: binding(&result.attributes),
        convention,
        result,
        var_arg,
        ..IrFunction::default()
    };
    let mut unnamed = 0;
    for (index, (param, value)) in params.parts().map(Tokens::param).enumerate() {
        let local = match value {
            Some(Value::Local(local)) => local,
            _ => unnamed.to_string().into(),
        };
        unnamed = local
            .parse::<u64>()
            .map_or(unnamed, |number| number.saturating_add(1));
        function
            .definitions
            .insert(local, Definition::Argument(index));
        function.params.push(param);
    }
    let mut body = None;
    while let Some(token) = tokens.peek() {
        match token {
            Token::Open(b'{') => body = Some(tokens.step()),
            Token::Metadata("section_prefix") => {
                tokens.step();
                if let Some(Token::Metadata(number)) = tokens.peek() {
                    function.section_prefix = Some(name(number));
                }
            }
            Token::Word("personality") => {
                let all = tokens.0;
                tokens.step();
                tokens.ty();
                tokens.value();
                // A constant that is no function has no name.
                let own = &all[..all.len() - tokens.0.len()];
                function.personality = Some(first_global(own).unwrap_or_default());
            }
            _ => tokens.attribute(&mut function.attributes),
        }
    }
    function.section = function.attributes.get("section").map(Box::from);
    function.has_comdat = function.attributes.has("comdat");
    if let Some(body) = body {
        read_body(body, &mut function);
    }
    Some(function)
}

pub(super) fn binding(keywords: &Attributes) -> Binding {
    let linkage = keywords
        .0
        .iter()
        .find_map(|(word, _)| Linkage::from_keyword(word))
        .unwrap_or_default();
    let invisible =
        (keywords.has("hidden") || keywords.has("protected")) && linkage != Linkage::ExternWeak;
    Binding {
        linkage,
        dso_local: keywords.has("dso_local") || linkage.is_local() || invisible,
    }
}

/// A line that goes on with the previous instruction does not start one of those we read.
fn starts_statement(rest: &[Token]) -> bool {
    match rest {
        [Token::Label(_), ..] | [Token::Local(_), Token::Mark(b'='), ..] => true,
        [Token::LineEnd, Token::Word(word), ..] => STATEMENTS.contains(word),
        [Token::LineEnd, Token::Group(word), ..] => word.starts_with("dbg_"),
        _ => false,
    }
}

/// The instructions that can stand without a result.
const STATEMENTS: [&str; 20] = [
    "call",
    "tail",
    "musttail",
    "notail",
    "invoke",
    "callbr",
    "store",
    "br",
    "ret",
    "switch",
    "indirectbr",
    "resume",
    "unreachable",
    "fence",
    "cmpxchg",
    "atomicrmw",
    "catchret",
    "cleanupret",
    "load",
    "uselistorder",
];

fn read_body(mut body: Tokens, function: &mut IrFunction) {
    let mut block = "";
    let mut statement = Vec::new();
    loop {
        body.eat(Token::LineEnd);
        let mut result = None;
        match body.0 {
            [] => return,
            [Token::Label(label), rest @ ..] => {
                (block, body.0) = (label, rest);
                continue;
            }
            [Token::Local(local), Token::Mark(b'='), rest @ ..] => {
                (result, body.0) = (Some(local), rest)
            }
            _ => {}
        }
        function.statements += 1;
        body.eat(Token::LineEnd);
        statement.clear();
        statement.extend(
            body.until(starts_statement)
                .0
                .iter()
                .filter(|&&token| token != Token::LineEnd),
        );
        let [Token::Word(opcode), operands @ ..] = &statement[..] else {
            continue;
        };
        let definition = match *opcode {
            "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr" => {
                function.calls.push(call(opcode, Tokens(operands), block));
                Some(Definition::Call(function.calls.len() - 1))
            }
            "landingpad" | "catchpad" | "cleanuppad" => {
                function.pads.insert(name(block), pad(opcode, operands));
                if let ("catchpad", [.., Token::Local(object), Token::Close]) = (*opcode, operands)
                {
                    function.catch_objects.insert(name(object));
                }
                None
            }
            "store" if !function.alignments.is_empty() => {
                if let Some((place, pointer)) = stored_pointer(Tokens(operands)) {
                    function
                        .stored_pointers
                        .entry(place)
                        .or_default()
                        .push(pointer);
                }
                None
            }
            _ => Tokens(operands).definition(opcode),
        };
        if let (Some(local), Some(definition)) = (result, definition) {
            if let Some(ty) = element_type(&definition, Tokens(operands), function) {
                function.element_types.insert(name(local), ty);
            }
            if definition == Definition::Alloca
                && let Some(bytes) = alignment(Tokens(operands))
            {
                function.alignments.insert(name(local), bytes);
            }
            function.definitions.insert(name(local), definition);
        }
    }
}

fn first_global(tokens: &[Token]) -> Option<Box<str>> {
    tokens.iter().find_map(|token| match token {
        Token::Global(written) => Some(name(written)),
        _ => None,
    })
}

fn pad(opcode: &str, operands: &[Token]) -> Pad {
    match opcode {
        "landingpad" => {
            let clauses =
                operands.chunk_by(|_, next| !matches!(next, Token::Word("catch" | "filter")));
            let clause = |tokens: &[Token]| match tokens[0] {
                Token::Word("catch") => Some(Clause::Catch(first_global(tokens))),
                Token::Word("filter") => Some(Clause::Filter),
                _ => None,
            };
            Pad::Landing {
                is_cleanup: operands.contains(&Token::Word("cleanup")),
                clauses: clauses.filter_map(clause).collect(),
            }
        }
        "catchpad" => {
            let mut tokens = Tokens(operands);
            tokens.until(|rest| rest[0] == Token::Open(b'['));
            let mut arguments = tokens.group(b'[').into_iter().flat_map(Tokens::parts);
            Pad::Catch {
                selector: arguments.next().and_then(|it| first_global(it.0)),
                adjectives: match arguments.next().map(Tokens::typed_value) {
                    Some(Value::Int(number)) => Some(number),
                    _ => None,
                },
            }
        }
        _ => Pad::Cleanup,
    }
}

fn alignment(operands: Tokens) -> Option<u64> {
    operands.parts().find_map(|part| match part.0 {
        [Token::Word("align"), Token::Word(bytes)] => bytes.parse().ok(),
        _ => None,
    })
}

/// The address and the value of a `store`, if that is a pointer.
fn stored_pointer(mut operands: Tokens) -> Option<(Value, Value)> {
    operands.eat(Token::Word("atomic"));
    operands.eat(Token::Word("volatile"));
    let mut parts = operands.parts();
    let (value, place) = (parts.next()?, parts.next()?);
    ({ value }.result().1.ty == Type::Pointer).then(|| (place.typed_value(), value.typed_value()))
}

/// See [`IrFunction::element_types`].
fn element_type(definition: &Definition, operands: Tokens, function: &IrFunction) -> Option<Type> {
    let mut parts = operands.parts();
    let mut first = || Some(parts.next()?.result().1.ty);
    match definition {
        Definition::Alloca => {
            let element = Box::new(first()?);
            let has_count = |part: &Tokens| {
                !matches!(
                    part.peek(),
                    Some(Token::Word("align" | "addrspace") | Token::Metadata(_))
                )
            };
            match parts.next().filter(has_count).map(Tokens::typed_value) {
                None => Some(*element),
                Some(Value::Int(count)) => Some(Type::Array {
                    count: count.try_into().ok()?,
                    element,
                }),
                Some(_) => None,
            }
        }
        Definition::GetElementPtr(values) => {
            let [Value::Local(base), indices @ ..] = &**values else {
                return None;
            };
            let may_be_local = function.element_types.contains_key(base)
                || matches!(function.definitions.get(base), Some(Definition::Cast(_)));
            let is_constant = indices.iter().all(|index| matches!(index, Value::Int(_)));
            (may_be_local && is_constant).then(first)?
        }
        _ => None,
    }
}

fn call(opcode: &str, mut tokens: Tokens, block: &str) -> Call {
    tokens.eat(Token::Word("call"));
    let (convention, mut result) = tokens.result();
    let mut fixed_args = None;
    if let Type::Function {
        result: ty,
        params,
        var_arg,
    } = result.ty
    {
        fixed_args = var_arg.then_some(params.len());
        result.ty = *ty;
    }
    let callee = if tokens.eat(Token::Word("asm")) {
        let mut texts = tokens
            .until(|rest| rest[0] == Token::Open(b'('))
            .0
            .iter()
            .filter_map(|token| match token {
                Token::Text(text) => Some(name(text)),
                _ => None,
            });
        Callee::Asm {
            text: texts.next().unwrap_or_default(),
            constraints: texts.next().unwrap_or_default(),
        }
    } else {
        match tokens.value() {
            Value::Global(name) => Callee::Direct(name),
            value => Callee::Indirect(value),
        }
    };
    tokens.until(|rest| rest[0] == Token::Open(b'('));
    let (args, values) = (tokens
        .step()
        .without_ellipsis()
        .0
        .parts()
        .map(Tokens::param))
    .map(|(param, value)| (param, value.unwrap_or(Value::Constant("none".into()))))
    .unzip();
    let mut attributes = Attributes::default();
    while matches!(
        tokens.peek(),
        Some(Token::Word(_) | Token::Text(_) | Token::Group(_))
    ) && tokens.peek() != Some(Token::Word("to"))
    {
        tokens.attribute(&mut attributes);
    }
    let bundles = tokens
        .group(b'[')
        .into_iter()
        .flat_map(Tokens::parts)
        .filter_map(|bundle| match bundle.peek() {
            Some(Token::Text(tag)) => Some(name(tag)),
            _ => None,
        });
    Call {
        callee,
        convention,
        tail: match opcode {
            "tail" => TailMark::Tail,
            "musttail" => TailMark::MustTail,
            "notail" => TailMark::NoTail,
            _ => TailMark::None,
        },
        is_invoke: opcode == "invoke",
        result,
        args,
        values,
        fixed_args,
        attributes,
        bundles: bundles.collect(),
        block: name(block),
    }
}
