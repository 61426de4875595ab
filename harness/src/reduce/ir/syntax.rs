//! Finds the parts of an instruction: its result, opcode, types, successors and arguments.

use crate::reduce::words::{covering, inside, is_number, list, pieces, tokens};

const FLOATS: &[&str] = &[
    "half",
    "bfloat",
    "float",
    "double",
    "x86_fp80",
    "fp128",
    "ppc_fp128",
];
const OTHER_TYPES: &[&str] = &[
    "void", "ptr", "x86_mmx", "x86_amx", "label", "metadata", "token", "target",
];
const TERMINATORS: &[&str] = &[
    "ret",
    "br",
    "switch",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "catchswitch",
    "catchret",
    "cleanupret",
    "unreachable",
];
const PADS: &[&str] = &["landingpad", "catchswitch", "catchpad", "cleanuppad"];
pub const TAIL_MARKS: &[&str] = &["tail", "musttail", "notail"];

pub fn result(instr: &str) -> Option<&str> {
    let mut tokens = tokens(instr);
    tokens.next().filter(|_| tokens.next() == Some("="))
}

pub fn opcode(instr: &str) -> &str {
    let mut words = tokens(instr).skip(if result(instr).is_some() { 2 } else { 0 });
    let opcode = words.find(|word| !TAIL_MARKS.contains(word));
    opcode.unwrap_or(&instr[instr.len()..])
}

pub fn is_terminator(instr: &str) -> bool {
    TERMINATORS.contains(&opcode(instr))
}

/// Whether the instruction starts a block that only an exception can reach.
pub fn is_pad(instr: &str) -> bool {
    PADS.contains(&opcode(instr))
}

/// One for each edge.
pub fn successors(instr: &str) -> Vec<&str> {
    let pairs = tokens(instr).zip(tokens(instr).skip(1));
    pairs
        .filter_map(|(word, next)| (word == "label").then_some(next))
        .collect()
}

fn is_integer_type(piece: &str) -> bool {
    piece.strip_prefix('i').is_some_and(is_number)
}

pub fn starts_type(piece: &str) -> bool {
    piece.starts_with(['%', '<', '[', '{'])
        || is_integer_type(piece)
        || FLOATS.contains(&piece)
        || OTHER_TYPES.contains(&piece)
}

/// The pieces before the first type, those of that type, and those after it.
pub fn around_type<'a, 'b>(pieces: &'b [&'a str]) -> [&'b [&'a str]; 3] {
    let start = pieces.iter().position(|piece| starts_type(piece));
    let (before, rest) = pieces.split_at(start.unwrap_or(pieces.len()));
    let extends = |piece: &&&str| ["*", "addrspace"].contains(piece) || piece.starts_with('(');
    let length = rest.len().min(1) + rest.iter().skip(1).take_while(extends).count();
    [before, &rest[..length], &rest[length..]]
}

pub fn first_type(text: &str) -> &str {
    covering(text, around_type(&pieces(text))[1])
}

pub fn parameter_name(parameter: &str) -> Option<&str> {
    let name = *around_type(&pieces(parameter))[2].last()?;
    name.starts_with('%').then_some(name)
}

/// The callee of a call, and its arguments in their brackets.
pub fn callee(instr: &str) -> Option<(&str, &str)> {
    if !["call", "invoke", "callbr"].contains(&opcode(instr)) {
        return None;
    }
    let pieces = pieces(right_side(instr));
    let [_, _, rest] = around_type(&pieces);
    let is_callee = |piece: &str| piece.starts_with(['@', '%', '"', '(']) || piece == "null";
    let mut pairs = rest.windows(2).map(|pair| (pair[0], pair[1]));
    pairs.find(|(callee, arguments)| is_callee(callee) && arguments.starts_with('('))
}

pub fn right_side(instr: &str) -> &str {
    match result(instr) {
        Some(name) => instr[name.len()..].trim_start()[1..].trim_start(),
        None => instr,
    }
}

/// The type of the result, where the instruction alone tells it.
pub fn result_type(instr: &str) -> Option<String> {
    let text = right_side(instr);
    let operands = list(text);
    let first = *operands.first()?;
    let element = || Some(inside(first_type(first)).rsplit_once("x ")?.1);
    let found = match opcode(instr) {
        "icmp" | "fcmp" => {
            let lanes = first_type(first).strip_prefix('<');
            return Some(match lanes.and_then(|lanes| lanes.rsplit_once("x ")) {
                Some((lanes, _)) => format!("<{lanes}x i1>"),
                None => "i1".to_owned(),
            });
        }
        "getelementptr" => Some(first_type(operands.get(1)?)).filter(|&base| base == "ptr")?,
        "alloca" | "extractvalue" | "shufflevector" | "cmpxchg" => return None,
        "select" | "atomicrmw" | "va_arg" => first_type(operands.get(1)?),
        "extractelement" => element()?,
        "call" | "invoke" | "callbr" => {
            let pieces = pieces(first);
            match around_type(&pieces)[1] {
                [result @ .., parameters] if parameters.starts_with('(') => covering(first, result),
                result => covering(first, result),
            }
        }
        _ => {
            let pieces = pieces(first);
            let cast = pieces.iter().position(|&piece| piece == "to");
            covering(first, around_type(&pieces[cast.unwrap_or(0)..])[1])
        }
    };
    (!found.is_empty()).then(|| found.to_owned())
}

/// The shortest spelling of zero in a type.
pub fn zero(type_name: &str) -> &'static str {
    match type_name {
        "float" | "double" => "0.0",
        "token" => "none",
        _ if is_integer_type(type_name) => "0",
        _ if type_name == "ptr" || type_name.ends_with('*') => "null",
        _ => "zeroinitializer",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_have_their_types() {
        for (instr, expected) in [
            ("%a = tail call range(i32 0, 2) i32 (ptr, ...) @f()", "i32"),
            ("%a = load volatile i8*, i8** %p, align 8", "i8*"),
            ("%a = fcmp olt <4 x float> %b, %c", "<4 x i1>"),
            ("%a = zext nneg i32 %b to i64", "i64"),
            ("%a = select i1 %c, %pair %x, %pair %y", "%pair"),
            ("%a = phi { i8, i8 } [ %b, %x ], [ %c, %y ]", "{ i8, i8 }"),
        ] {
            assert_eq!(result_type(instr).as_deref(), Some(expected), "{instr}");
        }
    }
}
