//! Reads types, attributes and values from a run of tokens with balanced brackets.
//!
//! Whether IR is valid is for llc to say. This reader takes what it understands and steps over
//! the rest, so that syntax from a newer LLVM does no harm.

use crate::mir::ir::{Attributes, CallConv, Definition, FloatKind, Param, Type, Value};
use crate::text::cursor::unescape;
use crate::text::lexer::Token;

#[derive(Clone, Copy)]
pub(super) struct Tokens<'t>(pub &'t [Token<'t>]);

pub(super) fn name(written: &str) -> Box<str> {
    unescape(written).into()
}

impl<'t> Tokens<'t> {
    pub fn peek(&self) -> Option<Token<'t>> {
        self.0.first().copied()
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.peek() == Some(token);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Takes one token or, at a bracket, the whole group, and returns what the group holds.
    pub fn step(&mut self) -> Self {
        let mut depth = 0;
        let last = self.0.iter().position(|token| {
            depth += i32::from(matches!(token, Token::Open(_)))
                - i32::from(matches!(token, Token::Close));
            depth <= 0
        });
        let (taken, rest) = self.0.split_at(last.map_or(self.0.len(), |last| last + 1));
        self.0 = rest;
        Self(
            taken
                .get(1..taken.len().saturating_sub(1))
                .unwrap_or_default(),
        )
    }

    pub fn group(&mut self, bracket: u8) -> Option<Self> {
        (self.peek() == Some(Token::Open(bracket))).then(|| self.step())
    }

    /// Takes the tokens before the first place outside brackets at which `stop` holds.
    pub fn until(&mut self, stop: impl Fn(&[Token]) -> bool) -> Self {
        let all = self.0;
        while !self.0.is_empty() && !stop(self.0) {
            self.step();
        }
        Self(&all[..all.len() - self.0.len()])
    }

    /// The comma-separated parts.
    pub fn parts(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            self.peek()?;
            let part = self.until(|rest| matches!(rest[0], Token::Mark(b',')));
            self.step();
            Some(part)
        })
    }

    fn at_type(&self) -> bool {
        match self.peek() {
            Some(Token::Word(word)) => primitive(word).is_some(),
            Some(token) => matches!(token, Token::Local(_) | Token::Open(b'[' | b'{' | b'<')),
            None => false,
        }
    }

    pub fn ty(&mut self) -> Type {
        let first = self.peek();
        let inner = self.step();
        let mut ty = match first {
            Some(Token::Word("target")) => match self.step().peek() {
                Some(Token::Text(text)) => Type::Target(name(text)),
                _ => Type::Other,
            },
            Some(Token::Word(word)) => primitive(word).unwrap_or(Type::Other),
            Some(Token::Local(written)) => Type::Named(name(written)),
            Some(Token::Open(bracket)) => inner.aggregate(bracket),
            _ => Type::Other,
        };
        loop {
            if self.eat(Token::Mark(b'*')) {
                ty = Type::Pointer;
            } else if self.eat(Token::Word("addrspace")) {
                self.step();
            } else if let Some(list) = self
                .group(b'(')
                .filter(|_| !matches!(ty, Type::Function { .. }))
            {
                let (params, var_arg) = list.without_ellipsis();
                let params = params.parts().map(|mut part| part.ty()).collect();
                ty = Type::Function {
                    result: Box::new(ty),
                    params,
                    var_arg,
                };
            } else {
                return ty;
            }
        }
    }

    fn aggregate(mut self, bracket: u8) -> Type {
        if bracket == b'{' {
            return Type::Struct(self.parts().map(|mut field| field.ty()).collect());
        }
        let scalable = self.eat(Token::Word("vscale")) && self.eat(Token::Word("x"));
        let [Token::Word(count), Token::Word("x"), element @ ..] = self.0 else {
            return self.ty(); // A packed structure.
        };
        let (count, element) = (count.parse().unwrap_or(0), Box::new(Tokens(element).ty()));
        match bracket {
            b'<' => Type::Vector {
                count,
                scalable,
                element,
            },
            _ => Type::Array { count, element },
        }
    }

    pub fn without_ellipsis(self) -> (Self, bool) {
        match self.0 {
            [rest @ .., Token::Word("...")] => (Self(rest), true),
            _ => (self, false),
        }
    }

    /// Reads one attribute into `attributes`, or steps over something else. A group keeps its `#`.
    pub fn attribute(&mut self, attributes: &mut Attributes) {
        let first = self.peek();
        self.step();
        let key = match first {
            Some(Token::Word(key) | Token::Text(key)) => key,
            Some(Token::Group(number)) => {
                return attributes.0.push((format!("#{number}").into(), "".into()));
            }
            _ => return,
        };
        let start = self.0;
        let is_keyword = matches!(first, Some(Token::Word(_)));
        let takes_value =
            is_keyword && matches!(key, "align" | "cc" | "section" | "gc" | "partition");
        let value = if self.eat(Token::Mark(b'=')) || takes_value {
            self.step();
            &start[..start.len() - self.0.len()]
        } else {
            self.group(b'(').map_or(&[][..], |inner| inner.0)
        };
        let words = value.iter().filter_map(|token| match token {
            Token::Word(word) | Token::Text(word) | Token::Label(word) | Token::Local(word) => {
                Some(unescape(word))
            }
            _ => None,
        });
        attributes
            .0
            .push((name(key), words.collect::<Vec<_>>().join(" ").into()));
    }

    /// The words before a result's type, and that type.
    pub fn result(&mut self) -> (CallConv, Param) {
        let mut attributes = Attributes::default();
        while self.peek().is_some() && !self.at_type() {
            self.attribute(&mut attributes);
        }
        let named = attributes.0.iter().find_map(|(key, value)| match &**key {
            "cc" => value.parse().ok().map(CallConv),
            _ => CallConv::from_keyword(key),
        });
        (
            named.unwrap_or_default(),
            Param {
                ty: self.ty(),
                attributes,
            },
        )
    }

    /// A type, attributes, and a value if there is one.
    pub fn param(mut self) -> (Param, Option<Value>) {
        let ty = self.ty();
        let mut attributes = Attributes::default();
        while matches!(self.peek(), Some(Token::Text(_)))
            || matches!(self.peek(), Some(Token::Word(word)) if !starts_value(word))
        {
            self.attribute(&mut attributes);
        }
        (Param { ty, attributes }, self.peek().map(|_| self.value()))
    }

    /// Skips flags such as `inbounds`, then a type.
    pub fn typed_value(mut self) -> Value {
        self.result();
        self.value()
    }

    pub fn value(&mut self) -> Value {
        let first = self.peek();
        self.step();
        match first {
            Some(Token::Local(written)) => Value::Local(name(written)),
            Some(Token::Global(written)) => Value::Global(name(written)),
            Some(Token::Metadata(node)) => Value::Constant(format!("!{node}").into()),
            Some(Token::Word(opcode)) if EXPRESSIONS.contains(&opcode) => {
                self.until(|rest| rest[0] == Token::Open(b'('));
                if matches!(
                    self.0,
                    [
                        _,
                        Token::Word(_),
                        Token::Mark(b','),
                        Token::Word(_),
                        Token::Close,
                        ..
                    ]
                ) {
                    self.step(); // The bounds of `inrange`.
                }
                match self.step().definition(opcode) {
                    Some(definition) => Value::Expression(Box::new(definition)),
                    None => Value::Constant(opcode.into()),
                }
            }
            Some(Token::Word(word)) => word
                .parse()
                .map_or_else(|_| Value::Constant(word.into()), Value::Int),
            _ => Value::Constant("aggregate".into()),
        }
    }

    /// Reads the operands of an instruction or constant expression that can compute an address.
    pub fn definition(self, opcode: &str) -> Option<Definition> {
        let mut parts = self
            .parts()
            .take_while(|part| !matches!(part.peek(), Some(Token::Metadata(_))));
        Some(match opcode {
            "alloca" => Definition::Alloca,
            "mul" => Definition::Mul,
            "getelementptr" => {
                Definition::GetElementPtr(parts.skip(1).map(Self::typed_value).collect())
            }
            "bitcast" | "addrspacecast" => Definition::Cast(parts.next()?.typed_value()),
            "inttoptr" => Definition::IntToPtr(parts.next()?.typed_value()),
            "ptrtoint" => Definition::PtrToInt(parts.next()?.typed_value()),
            "load" => Definition::Load(parts.nth(1)?.typed_value()),
            "select" => {
                Definition::Select(parts.nth(1)?.typed_value(), parts.next()?.typed_value())
            }
            "add" => {
                let (left, mut right) = (parts.next()?.typed_value(), parts.next()?);
                Definition::Add(
                    left,
                    if right.0.len() > 1 && right.at_type() {
                        right.typed_value()
                    } else {
                        right.value()
                    },
                )
            }
            "phi" => {
                let mut first = parts.next()?;
                first.result();
                Definition::Phi(
                    std::iter::once(first)
                        .chain(parts)
                        .map(|mut pair| pair.step().value())
                        .collect(),
                )
            }
            _ => return None,
        })
    }
}

const EXPRESSIONS: [&str; 9] = [
    "getelementptr",
    "bitcast",
    "addrspacecast",
    "inttoptr",
    "ptrtoint",
    "add",
    "sub",
    "mul",
    "select",
];

fn starts_value(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_alphabetic())
        || EXPRESSIONS.contains(&word)
        || matches!(
            word,
            "null"
                | "undef"
                | "poison"
                | "true"
                | "false"
                | "zeroinitializer"
                | "none"
                | "splat"
                | "blockaddress"
        )
}

fn primitive(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "ptr" => Type::Pointer,
        "half" => Type::Float(FloatKind::Half),
        "bfloat" => Type::Float(FloatKind::BFloat),
        "float" => Type::Float(FloatKind::Float),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::X86Fp80),
        "fp128" => Type::Float(FloatKind::Fp128),
        "ppc_fp128" => Type::Float(FloatKind::PpcFp128),
        "x86_mmx" | "x86_amx" => Type::Target(word.into()),
        "label" | "token" | "metadata" | "opaque" | "target" => Type::Other,
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}
