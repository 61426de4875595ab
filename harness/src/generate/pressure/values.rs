//! Reads and sets variables, and turns a value of any type into one of any other.

use super::control::Writer;
use super::palette::element;
use super::program::Variable;

/// The global that loads and stores go to has a cell for each variable and each value of a crowd.
const CELLS: usize = 64;
const CELL_BYTES: usize = 256;

pub(super) fn is_float(ty: &'static str) -> bool {
    !element(ty).starts_with('i')
}

pub(super) fn bits(scalar: &str) -> u32 {
    match scalar {
        "float" => 32,
        "double" => 64,
        _ => scalar[1..].parse().unwrap_or_default(),
    }
}

/// Small and large ones, since the large take several instructions to make again.
pub(super) fn constant(scalar: &'static str, variant: u8) -> String {
    match (is_float(scalar), variant % 4) {
        (true, _) => format!("{variant}.0"),
        (false, 0) if bits(scalar) >= 32 => (u32::from(variant) * 0x0071_3579).to_string(),
        (false, _) => (variant / 2).to_string(),
    }
}

impl Writer<'_> {
    /// The type in which a variable comes from memory or crosses a call.
    pub(super) fn outer_type(&self, variable: Variable) -> &'static str {
        let ty = self.palette.type_of(variable);
        if ty.is_partial {
            element(ty.name)
        } else {
            ty.name
        }
    }

    /// An operand that points to a cell of the global.
    pub(super) fn cell(&mut self, number: usize, ty: &str) -> String {
        let (array, offset) = (
            format!("[{} x i8]", CELLS * CELL_BYTES),
            number * CELL_BYTES,
        );
        (self.declarations).insert(format!("@g = external global {array}, align 64"));
        match self.palette.has_opaque_pointers {
            true => format!("ptr getelementptr (i8, ptr @g, i32 {offset})"),
            false => format!(
                "{ty}* bitcast (i8* getelementptr ({array}, {array}* @g, i32 0, i32 {offset}) to {ty}*)"
            ),
        }
    }

    /// An operand that points to a `ty`, from the address of a byte.
    pub(super) fn pointer(&mut self, address: &str, ty: &str) -> String {
        let pointer = self.palette.pointer_to(ty);
        match self.palette.has_opaque_pointers {
            true => format!("{pointer} {address}"),
            false => format!(
                "{pointer} {}",
                self.compute(format!("bitcast i8* {address} to {pointer}"))
            ),
        }
    }

    pub(super) fn load(&mut self, variable: Variable) {
        let ty = self.outer_type(variable);
        let address = self.cell(variable.into(), ty);
        let value = self.compute(format!("load volatile {ty}, {address}"));
        self.set(variable, ty, value);
    }

    /// Gives a variable a value of type `ty`.
    pub(super) fn set(&mut self, variable: Variable, ty: &'static str, value: String) {
        let own = self.palette.type_of(variable);
        let mut value = self.convert(value, ty, self.outer_type(variable), variable);
        if own.is_partial {
            value = self.first_lane(&value, own.name);
        }
        if let Some(path) = &mut self.path {
            path.values.insert(variable, value);
        }
    }

    /// A variable in its own type, with every lane defined.
    pub(super) fn read(&mut self, variable: Variable) -> String {
        let held = |writer: &Self| writer.path.as_ref()?.values.get(&variable).cloned();
        if held(self).is_none() {
            self.load(variable);
        }
        let (value, ty) = (
            held(self).unwrap_or_default(),
            self.palette.type_of(variable),
        );
        match ty.is_partial {
            true => self.spread(&value, ty.name),
            false => value,
        }
    }

    pub(super) fn read_as(&mut self, variable: Variable, ty: &'static str, variant: u8) -> String {
        let value = self.read(variable);
        self.convert(value, self.palette.type_of(variable).name, ty, variant)
    }

    /// A variable as an argument or a result.
    pub(super) fn typed(&mut self, variable: Variable) -> String {
        let ty = self.outer_type(variable);
        format!("{ty} {}", self.read_as(variable, ty, 0))
    }

    fn first_lane(&mut self, scalar: &str, vector: &'static str) -> String {
        let ty = element(vector);
        self.compute(format!(
            "insertelement {vector} undef, {ty} {scalar}, i32 0"
        ))
    }

    fn spread(&mut self, value: &str, vector: &'static str) -> String {
        let mask = vector.replace(element(vector), "i32");
        self.compute(format!(
            "shufflevector {vector} {value}, {vector} undef, {mask} zeroinitializer"
        ))
    }

    /// `variant` chooses the lane that is taken, and whether an integer is widened with its sign.
    fn convert(
        &mut self,
        mut value: String,
        from: &'static str,
        to: &'static str,
        variant: u8,
    ) -> String {
        if from == to {
            return value;
        }
        let (source, goal) = (element(from), element(to));
        if source != from {
            value = self.compute(format!(
                "extractelement {from} {value}, i32 {}",
                variant % 2
            ));
        }
        let (narrow, wide) = (format!("i{}", bits(source)), format!("i{}", bits(goal)));
        let resize = match (bits(source) > bits(goal), variant % 4 < 2) {
            (true, _) => "trunc",
            (false, true) => "zext",
            (false, false) => "sext",
        };
        let casts = [
            ("bitcast", source, narrow.as_str()),
            (resize, &narrow, &wide),
            ("bitcast", &wide, goal),
        ];
        for (cast, from, to) in casts {
            if from != to && source != goal {
                value = self.compute(format!("{cast} {from} {value} to {to}"));
            }
        }
        if goal != to {
            let lane = self.first_lane(&value, to);
            value = self.spread(&lane, to);
        }
        value
    }
}
