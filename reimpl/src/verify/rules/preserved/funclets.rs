//! Windows' funclets, which the runtime calls as functions of the C convention.

use super::Judge;
use crate::mir::ir::CallConv;
use crate::verify::fault::Rule;

impl Judge<'_, '_> {
    pub fn funclets(&mut self) {
        let (machine, parent) = (self.machine, self.summary);
        let Some(summary) = parent.funclets.as_deref() else {
            return;
        };
        if let Some((reg, site)) = parent.spoiled_save {
            let (rule, what) = match reg == machine.link {
                true => (Rule::ReturnAddress, "return address".to_owned()),
                false => (Rule::CalleeSaved, format!("save of {}", machine.name(reg))),
            };
            let message = format!(
                "{} in a funclet overwrites the parent's {what}",
                self.quote(site)
            );
            self.report(rule, vec![reg], site, message);
        }
        if summary.obstacle.is_some() {
            return self.obstacle.clone_from(&summary.obstacle);
        }
        self.summary = summary;
        for exit in &summary.exits {
            if self.stack_pointer(exit) {
                self.return_address(exit);
            }
            self.marks(exit);
        }
        if let Some((reg, site)) = summary.homeless_frame {
            let message = format!(
                "if {} throws, the runtime looks for the parent's frame in the home of {}, where the handler has not left it",
                self.quote(site),
                machine.name(reg)
            );
            self.report(Rule::FrameChain, vec![reg], site, message);
        }
        self.fixed_registers();
        let mut promise = self.caller.convention(CallConv::C);
        promise.difference_with(&self.caller.reserved.by_user);
        promise.difference_with(&machine.exempt);
        self.promised_registers(promise);
        if self.faults.is_empty() {
            self.red_zone();
        }
        self.summary = parent;
    }
}
