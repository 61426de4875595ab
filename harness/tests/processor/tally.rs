//! What became of each opcode.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Record {
    /// The runs that agreed with a real meaning.
    pub agreed: usize,
    /// It gave the same result as another opcode, or as itself with its arguments swapped.
    pub has_twin: bool,
    /// Why some instruction of it was not run.
    pub obstacle: Option<String>,
    /// The first run that differed.
    pub fault: Option<String>,
}

impl Record {
    pub fn fail(&mut self, text: String) {
        self.fault.get_or_insert(text);
    }

    fn is_confirmed(&self) -> bool {
        self.agreed > 0 && self.fault.is_none()
    }
}

#[derive(Default)]
pub struct Tally(BTreeMap<String, Record>);

impl Tally {
    pub fn of(&mut self, opcode: &str) -> &mut Record {
        self.0.entry(opcode.to_owned()).or_default()
    }

    fn those(&self, holds: fn(&Record) -> bool) -> impl Iterator<Item = &str> {
        let records = self.0.iter().filter(move |(_, record)| holds(record));
        records.map(|(opcode, _)| opcode.as_str())
    }

    pub fn confirmed(&self) -> impl Iterator<Item = &str> {
        self.those(Record::is_confirmed)
    }

    pub fn twins(&self) -> impl Iterator<Item = &str> {
        self.those(|it| it.has_twin && it.agreed == 0 && it.fault.is_none())
    }

    pub fn summary(&self) -> String {
        let not_run = self.those(|it| it.agreed == 0 && !it.has_twin && it.fault.is_none());
        format!(
            "{} opcodes confirmed in {} runs, {} compared as twins, {} not run, {} wrong",
            self.confirmed().count(),
            self.0.values().map(|record| record.agreed).sum::<usize>(),
            self.twins().count(),
            not_run.count(),
            self.those(|it| it.fault.is_some()).count(),
        )
    }

    pub fn listing(&self) -> String {
        let line = |(opcode, record): (&String, &Record)| {
            let state = match record {
                Record { fault: Some(_), .. } => "wrong".to_owned(),
                Record { agreed: 1.., .. } => format!("confirmed in {} runs", record.agreed),
                Record { has_twin: true, .. } => "compared as a twin".to_owned(),
                _ => "not run".to_owned(),
            };
            let obstacle = record.obstacle.as_ref().map(|text| format!(" ({text})"));
            format!("  {opcode}: {state}{}\n", obstacle.unwrap_or_default())
        };
        self.0.iter().map(line).collect()
    }

    pub fn faults(&self) -> String {
        let faults = self.0.values().filter_map(|record| record.fault.as_ref());
        faults.map(|fault| format!("  {fault}\n")).collect()
    }
}
