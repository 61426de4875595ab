//! Makes smaller versions of a list, for shrinking.

/// The list without each half, each quarter and so on, down to each single item.
pub(super) fn without_some<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let first = items.len().div_ceil(2);
    let sizes = std::iter::successors(Some(first), |&size| (size > 1).then_some(size / 2));
    (sizes.filter(|&size| size > 0))
        .flat_map(|size| {
            let without = move |start: usize| {
                [&items[..start], &items[items.len().min(start + size)..]].concat()
            };
            (0..items.len()).step_by(size).map(without)
        })
        .collect()
}

/// The list with one item replaced, in each way that `versions` offers.
pub(super) fn replacing_one<T: Clone>(items: &[T], versions: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut lists = Vec::new();
    for (place, item) in items.iter().enumerate() {
        let replaced = |version| [&items[..place], &[version], &items[place + 1..]].concat();
        lists.extend(versions(item).into_iter().map(replaced));
    }
    lists
}
