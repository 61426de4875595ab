//! Reads the YAML fields of a machine function.

use std::borrow::Cow;

use super::cursor::lines;
use super::error::{ParseError, Result};
use super::registers::Reader;
use super::yaml::{self, Node, Value};
use crate::mir::{Frame, FrameObject, FrameRef, Function, ObjectKind, Properties};
use crate::reg::PhysReg;

const CALLEE_SAVED: &str = "calleeSavedRegisters";

impl Reader<'_> {
    /// A function with everything but its blocks.
    pub fn header(&mut self, text: &str, first_line: u32) -> Result<Function> {
        let readable = without_call_sites(text);
        let root = yaml::parse(&readable, first_line)?;
        let name = root.get("name").ok_or_else(|| {
            ParseError::syntax(
                root.position,
                "expected a machine function, with a `name` field",
            )
        })?;
        if let Some(body) = root
            .get("body")
            .filter(|body| !matches!(body.text(), "" | "~"))
        {
            return Err(ParseError::syntax(
                body.position,
                "write the body as a block: `body: |`",
            ));
        }
        let live_ins = root
            .list("liveins")?
            .iter()
            .filter_map(|entry| entry.get("reg"));
        let live_ins = live_ins
            .map(|node| self.register_field(node))
            .collect::<Result<_>>()?;
        let callee_saved = root
            .get(CALLEE_SAVED)
            .map(|list| self.callee_saved_list(list));
        let mut properties = Properties::default();
        flatten(&root, "", &mut properties);
        Ok(Function {
            name: name.text().to_owned(),
            header: kept_text(text, first_line, &root),
            tracks_liveness: properties.flag("tracksRegLiveness"),
            live_ins,
            callee_saved: callee_saved
                .transpose()
                .map_err(ParseError::in_register_list)?,
            frame: self.frame(&root)?,
            jump_tables: jump_tables(&root)?,
            constants: listed(&root, "constants", "value")
                .filter_map(|(id, value)| Some((id.parse().ok()?, value.into())))
                .collect(),
            constant_alignments: listed(&root, "constants", "alignment")
                .filter_map(|(id, bytes)| Some((id.parse().ok()?, bytes.parse().ok()?)))
                .collect(),
            virtual_classes: listed(&root, "registers", "class")
                .map(|(id, class)| (id.into(), class.into()))
                .collect(),
            properties,
            ..Function::default()
        })
    }

    fn frame(&self, root: &Node) -> Result<Frame> {
        let mut objects = Vec::new();
        for (key, fixed) in [("fixedStack", true), ("stack", false)] {
            for node in root.list(key)? {
                objects.push(self.frame_object(node, fixed)?);
            }
        }
        let Some(info) = root.get("frameInfo") else {
            return Ok(Frame {
                objects,
                ..Frame::default()
            });
        };
        let flag = |key| info.flag(key).unwrap_or(false);
        let call_frame = info.number("maxCallFrameSize")?;
        Ok(Frame {
            objects,
            stack_size: info.number("stackSize")?.unwrap_or(0) as u64,
            max_alignment: info.number("maxAlignment")?.unwrap_or(0) as u64,
            max_call_frame_size: call_frame
                .filter(|&size| size as u32 != u32::MAX)
                .map(|size| size as u64),
            frame_address_taken: flag("isFrameAddressTaken"),
            return_address_taken: flag("isReturnAddressTaken"),
            has_stack_map: flag("hasStackMap"),
            has_patch_point: flag("hasPatchPoint"),
            adjusts_stack: flag("adjustsStack"),
            has_calls: flag("hasCalls"),
            has_opaque_sp_adjustment: flag("hasOpaqueSPAdjustment"),
            has_va_start: flag("hasVAStart"),
            has_stack_protector: info
                .get("stackProtector")
                .is_some_and(|slot| !slot.text().is_empty()),
            has_tail_call: flag("hasTailCall"),
        })
    }

    fn frame_object(&self, node: &Node, fixed: bool) -> Result<FrameObject> {
        let text = |key| node.get(key).map_or("", Node::text);
        let id = node.number("id")?;
        let id =
            id.ok_or_else(|| ParseError::syntax(node.position, "a stack object needs an `id`"))?;
        let saved = node
            .get("callee-saved-register")
            .filter(|reg| !reg.text().is_empty());
        Ok(FrameObject {
            id: FrameRef {
                fixed,
                id: id as u32,
            },
            kind: match text("type") {
                "spill-slot" => ObjectKind::SpillSlot,
                "variable-sized" => ObjectKind::VariableSized,
                _ => ObjectKind::Default,
            },
            name: text("name").to_owned(),
            offset: node.number("offset")?.unwrap_or(0),
            size: node.number("size")?.unwrap_or(0) as u64,
            alignment: node.number("alignment")?.unwrap_or(0).max(1) as u64,
            stack_id: Some(text("stack-id"))
                .filter(|id| !matches!(*id, "" | "default" | "0"))
                .map(str::to_owned),
            local_offset: node.number("local-offset")?,
            immutable: node.flag("isImmutable").unwrap_or(false),
            aliased: node.flag("isAliased").unwrap_or(false),
            callee_saved: saved
                .map(|reg| self.register_field(reg))
                .transpose()?
                .filter(|&reg| reg != PhysReg::NONE),
            callee_saved_restored: node.flag("callee-saved-restored").unwrap_or(true),
        })
    }
}

/// The `id` and one other field of each entry of a list.
fn listed<'n>(root: &'n Node, list: &str, field: &str) -> impl Iterator<Item = (&'n str, &'n str)> {
    let entries = root.list(list).unwrap_or_default().iter();
    entries.filter_map(move |entry| Some((entry.get("id")?.text(), entry.get(field)?.text())))
}

fn jump_tables(root: &Node) -> Result<Vec<(u32, Vec<u32>)>> {
    let Some(tables) = root.get("jumpTable") else {
        return Ok(Vec::new());
    };
    let target = |node: &Node| {
        let mut cursor = node.cursor();
        match cursor.eat_prefix("%bb.") {
            true => cursor.number(),
            false => Err(cursor.error("expected a block, such as `%bb.1`")),
        }
    };
    let table = |entry: &Node| {
        let targets = entry
            .list("blocks")?
            .iter()
            .map(target)
            .collect::<Result<_>>()?;
        Ok((entry.number("id")?.unwrap_or(0) as u32, targets))
    };
    tables.list("entries")?.iter().map(table).collect()
}

fn flatten(map: &Node, prefix: &str, properties: &mut Properties) {
    for (key, node) in map.entries() {
        let path = |suffix| [prefix, key.text(), suffix].concat();
        match &node.value {
            Value::Scalar(text, _) => properties.0.push((path("").into(), (&**text).into())),
            Value::List(items) => properties
                .0
                .push((path(".len").into(), items.len().to_string().into())),
            Value::Map(_) => flatten(node, &path("."), properties),
        }
    }
}

/// The fields that are printed back as they came, without the document's own indentation.
fn kept_text(text: &str, first_line: u32, root: &Node) -> String {
    let mut keys = root.entries().map(|(key, _)| key).peekable();
    let indent = keys
        .peek()
        .map_or(0, |key| key.position.column as usize - 1);
    let mut keep = false;
    let mut kept = String::with_capacity(text.len());
    for (line, number) in lines(text).zip(first_line..) {
        while let Some(key) = keys.next_if(|key| key.position.line <= number) {
            keep = !matches!(key.text(), CALLEE_SAVED | "body");
        }
        let line = line.trim_ascii_end();
        if keep && !line.is_empty() {
            let margin = line
                .bytes()
                .take(indent)
                .take_while(|byte| b" -".contains(byte))
                .count();
            kept.push_str(&line[margin..]);
            kept.push('\n');
        }
    }
    kept
}

/// llc puts a block list inside each call site's braces, which is not YAML. No check reads them.
fn without_call_sites(text: &str) -> Cow<'_, str> {
    if !text.contains("fwdArgRegs") {
        return text.into();
    }
    let mut inside = false;
    let blank_inside = |line: &str| {
        if line.starts_with(char::is_alphabetic) {
            inside = line.trim_end() == "callSites:";
        } else if inside {
            return "\n".to_owned();
        }
        format!("{line}\n")
    };
    text.lines().map(blank_inside).collect()
}
