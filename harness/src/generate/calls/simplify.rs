//! Lists the graphs that are one step simpler than a given one, for shrinking. The largest cuts come
//! first.

use super::graph::{Action, Call, Function, Graph, Local, Pick, Route, Twist};

pub(super) fn graphs(graph: &Graph) -> Vec<Graph> {
    let indices = || 0..graph.functions.len();
    let with = |index: usize, function: Function| {
        let mut changed = graph.clone();
        changed.functions[index] = function;
        changed
    };
    let mut simpler: Vec<Graph> = indices().map(|index| without(graph, index)).collect();
    for variants in [emptier, plainer] {
        for index in indices() {
            let variants = variants(&graph.functions[index]).into_iter();
            simpler.extend(variants.map(|function| with(index, function)));
        }
    }
    simpler.retain(|other| other != graph && other.definitions() > 0);
    simpler
}

fn without(graph: &Graph, gone: usize) -> Graph {
    fn keeps(call: &mut Call, gone: usize) -> bool {
        let callee = call.callee;
        call.callee -= usize::from(callee > gone);
        callee != gone
    }
    fn renumber(actions: &mut Vec<Action>, gone: usize) {
        actions.retain_mut(|action| match action {
            Action::Call(call) => keeps(call, gone),
            Action::If(inner) | Action::Loop(inner) => {
                renumber(inner, gone);
                true
            }
            _ => true,
        });
    }
    let mut rest = graph.clone();
    rest.functions.remove(gone);
    for function in &mut rest.functions {
        function.tail_call.take_if(|call| !keeps(call, gone));
        function
            .body
            .iter_mut()
            .for_each(|body| renumber(body, gone));
    }
    rest
}

fn edited(function: &Function, edit: impl FnOnce(&mut Function)) -> Function {
    let mut changed = function.clone();
    edit(&mut changed);
    changed
}

fn emptier(function: &Function) -> Vec<Function> {
    let Some(body) = &function.body else {
        return Vec::new();
    };
    let mut simpler = vec![
        edited(function, |new| (new.body, new.tail_call) = (None, None)),
        edited(function, |new| new.tail_call = None),
    ];
    let bodies = lists(body, actions).into_iter();
    simpler.extend(bodies.map(|body| edited(function, |new| new.body = Some(body))));
    if let Some(call) = &function.tail_call {
        simpler.push(edited(function, |new| {
            new.tail_call = None;
            new.body
                .get_or_insert_default()
                .push(Action::Call(call.clone()));
        }));
        simpler.extend(calls(call).map(|call| edited(function, |new| new.tail_call = Some(call))));
    }
    simpler
}

fn plainer(function: &Function) -> Vec<Function> {
    let mut simpler = vec![
        Function {
            body: function.body.clone(),
            tail_call: function.tail_call.clone(),
            ..Function::default()
        },
        edited(function, |new| new.convention = Pick(0)),
        edited(function, |new| new.linkage = Pick(0)),
        edited(function, |new| new.twist = Twist::None),
        edited(function, |new| new.result = None),
        edited(function, |new| new.result = new.result.map(|_| Pick(0))),
        edited(function, |new| new.may_unwind = false),
        edited(function, |new| new.says_norecurse = false),
    ];
    let attributes = lists(&function.attributes, |_| Vec::new()).into_iter();
    simpler.extend(attributes.map(|list| edited(function, |new| new.attributes = list)));
    let params = lists(&function.params, |_| vec![vec![Pick(0)]]).into_iter();
    simpler.extend(params.map(|list| edited(function, |new| new.params = list)));
    simpler
}

/// The list emptied, halved, less one item, and with one item swapped for each of its `replacements`.
fn lists<T: Clone>(items: &[T], replacements: fn(&T) -> Vec<Vec<T>>) -> Vec<Vec<T>> {
    let swapped = |index: usize, new: &[T]| [&items[..index], new, &items[index + 1..]].concat();
    let (front, back) = items.split_at(items.len() / 2);
    let mut simpler = vec![Vec::new()];
    if items.len() > 2 {
        simpler.extend([front.to_vec(), back.to_vec()]);
    }
    simpler.extend((0..items.len()).map(|index| swapped(index, &[])));
    for (index, item) in items.iter().enumerate() {
        simpler.extend(replacements(item).iter().map(|new| swapped(index, new)));
    }
    simpler
}

fn actions(action: &Action) -> Vec<Vec<Action>> {
    let single: Vec<Action> = match action {
        Action::Call(call) => calls(call).map(Action::Call).collect(),
        &Action::Hold { ty, count } => [(ty, count / 2), (ty, count - 1), (Pick(0), count)]
            .into_iter()
            .filter(|&(_, count)| count > 0)
            .map(|(ty, count)| Action::Hold { ty, count })
            .collect(),
        Action::Clobber(regs) => lists(regs, |_| Vec::new())
            .into_iter()
            .map(Action::Clobber)
            .collect(),
        Action::Local(_) => vec![Action::Local(Local::Small)],
        Action::If(inner) | Action::Loop(inner) => {
            let rebuilt = match action {
                Action::If(_) => Action::If,
                _ => Action::Loop,
            };
            let nested = lists(inner, actions).into_iter();
            let nested = nested.map(|inner| vec![rebuilt(inner)]);
            return [inner.clone()].into_iter().chain(nested).collect();
        }
        _ => Vec::new(),
    };
    single.into_iter().map(|action| vec![action]).collect()
}

fn calls(call: &Call) -> impl Iterator<Item = Call> {
    let direct = Call {
        route: Route::Direct,
        ..call.clone()
    };
    let constant = Call {
        arguments: Pick(0),
        ..call.clone()
    };
    [direct, constant].into_iter()
}
