//! Whether two `!tbaa` tags keep their accesses apart.

use crate::mir::ir::Ir;

/// A type, and an offset in it.
type Part<'i> = (&'i str, u64);

/// They do if their types have one root, and neither access may be to a part of what the other names.
/// Two tags that cannot be read, such as those that llc has made itself, are believed.
pub fn are_apart(tags: [&str; 2], ir: &Ir) -> bool {
    match tags.map(|tag| path(tag, ir)) {
        [Some(one), Some(other)] => {
            one.last() == other.last() && !one.contains(&other[0]) && !other.contains(&one[0])
        }
        _ => tags[0] != tags[1],
    }
}

/// From a tag's outermost object through its fields to the type of the access, and on to the root.
fn path<'i>(tag: &str, ir: &'i Ir) -> Option<Vec<Part<'i>>> {
    let tag = ir.type_nodes.get(tag).filter(|it| !it.has_name)?;
    let mut path = vec![(&**tag.types.first()?, *tag.offsets.first()?)];
    // A longer one goes round in a circle.
    while path.len() <= ir.type_nodes.len() {
        let &(name, offset) = path.last()?;
        let node = ir.type_nodes.get(name).filter(|it| it.has_name)?;
        let starts = node.offsets.iter().copied().chain([0]);
        let fields = node.types.iter().zip(starts);
        match fields.take_while(|it| it.1 <= offset).last() {
            Some((field, start)) => path.push((field, offset - start)),
            None => return (node.types.is_empty() && offset == 0).then_some(path),
        }
    }
    None
}
