//! The tables of released majors, each decoded when it is first asked for.

use std::sync::{Arc, OnceLock};

use super::{Arch, Tables, TablesError};

const DUMPS: &[(u32, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/tables.rs"));

type Decoded = OnceLock<Result<Arc<Tables>, TablesError>>;
static DECODED: [Decoded; DUMPS.len()] = [const { OnceLock::new() }; DUMPS.len()];

/// In ascending order.
pub fn embedded_majors() -> Vec<u32> {
    let mut majors: Vec<u32> = DUMPS.iter().map(|(major, ..)| *major).collect();
    majors.sort_unstable();
    majors.dedup();
    majors
}

impl Tables {
    pub fn embedded(major: u32, arch: Arch) -> Result<Arc<Self>, TablesError> {
        let back_end = arch.name();
        let index = DUMPS
            .iter()
            .position(|dump| (dump.0, dump.1) == (major, back_end));
        let index = index.ok_or(TablesError::Missing { major, back_end })?;
        DECODED[index]
            .get_or_init(|| Self::decode(DUMPS[index].2).map(Arc::new))
            .clone()
    }
}
