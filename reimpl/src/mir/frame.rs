//! A function's stack objects and `frameInfo`.

use crate::reg::PhysReg;

/// `%fixed-stack.N` or `%stack.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameRef {
    pub fixed: bool,
    pub id: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Default,
    SpillSlot,
    VariableSized,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameObject {
    pub id: FrameRef,
    pub kind: ObjectKind,
    /// The name of its `alloca`, or empty.
    pub name: String,
    pub offset: i64,
    pub size: u64,
    pub alignment: u64,
    /// `None` for the default stack, else such as `scalable-vector`.
    pub stack_id: Option<String>,
    pub local_offset: Option<i64>,
    pub immutable: bool,
    pub aliased: bool,
    pub callee_saved: Option<PhysReg>,
    pub callee_saved_restored: bool,
}

impl FrameObject {
    /// Whether its offset counts bytes from the CFA. That of a scalable vector does not.
    pub fn has_known_offset(&self) -> bool {
        self.stack_id.as_deref().is_none_or(|id| id == "noalloc")
    }
}

/// The fields of `frameInfo` that most readers need. The rest are in [`super::Properties`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The fixed objects, then the others, each in the file's order.
    pub objects: Vec<FrameObject>,
    pub stack_size: u64,
    pub max_alignment: u64,
    /// `None` until it has been computed.
    pub max_call_frame_size: Option<u64>,
    pub frame_address_taken: bool,
    pub return_address_taken: bool,
    pub has_stack_map: bool,
    pub has_patch_point: bool,
    pub adjusts_stack: bool,
    pub has_calls: bool,
    pub has_opaque_sp_adjustment: bool,
    pub has_va_start: bool,
    pub has_stack_protector: bool,
    pub has_tail_call: bool,
}

impl Frame {
    pub fn object(&self, id: FrameRef) -> Option<&FrameObject> {
        // llc numbers each kind densely, which makes the first guess right and the look-up cheap.
        let first = match id.fixed {
            true => 0,
            false => self.objects.partition_point(|object| object.id.fixed),
        };
        let guess = self.objects.get(first + id.id as usize);
        guess
            .filter(|object| object.id == id)
            .or_else(|| self.objects.iter().find(|object| object.id == id))
    }

    pub fn has_variable_sized_objects(&self) -> bool {
        self.objects
            .iter()
            .any(|object| object.kind == ObjectKind::VariableSized)
    }

    /// The registers that the frame objects record as `callee-saved-register`.
    pub fn saved_registers(&self) -> impl Iterator<Item = PhysReg> + '_ {
        self.objects.iter().filter_map(|object| object.callee_saved)
    }
}
