//! Aggregates over several hops without listing the paths.
//!
//! Forward, the paths that meet at a node become one row with their number:
//!
//! ```text
//! group by [c], count              group by [c], sum paths
//!   expand from b: c          =>     expand from b: c
//!     expand from a: b                 group by [b], paths = count [factorized]
//!                                        expand from a: b
//! ```
//!
//! Backward, when the keys come from before a hop, what follows it is aggregated once for each node:
//!
//! ```text
//! group by [a], sum x              group by [a], sum part
//!   expand from b: x          =>     inner join on b
//!     @1 = expand from a: b            @1 = expand from a: b
//!                                      group by [b], part = sum x [factorized]
//!                                        expand from b: x
//!                                          group by [b]
//!                                            @1
//! ```
//!
//! The new group is then treated likewise. A pattern counts the variables that nothing reads. An
//! aggregate that needs every row, such as `med`, stops all of this.

mod aggregates;

use hashbrown::HashSet;
use rayforce_syntax::Builtin;

use self::aggregates::{can_weigh, merged, new_count, split_means, weighed};
use crate::plan::graph::GraphOp;
use crate::plan::{Aggregate, ColumnId, Definition, JoinKind, JoinOp, Matching, NodeId, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    let mut waiting = plan.bottom_up();
    if waiting.iter().any(|&node| matches!(plan[node].op, Op::Graph(_))) {
        while let Some(node) = waiting.pop() {
            waiting.extend(Chain::below(plan, node).and_then(|chain| chain.factorize(plan)));
        }
    }
}

/// A group, and the nodes below it that work row by row and have no other reader.
struct Chain {
    group: NodeId,
    /// From the top.
    nodes: Vec<NodeId>,
    /// The places of the expands among those.
    hops: Vec<usize>,
}

impl Chain {
    fn below(plan: &Plan, group: NodeId) -> Option<Chain> {
        let Op::Group { aggregates, .. } = &plan[group].op else { return None };
        let (consumers, mut chain) =
            (plan.consumers(), Chain { group, nodes: Vec::new(), hops: Vec::new() });
        let mut next = plan[group].inputs.first();
        while let Some(&node) = next.filter(|&&node| consumers[node] == 1) {
            match plan[node].op {
                Op::Graph(GraphOp::Expand { .. }) => chain.hops.push(chain.nodes.len()),
                Op::Graph(GraphOp::Fetch { .. } | GraphOp::Locate { .. } | GraphOp::Match(_))
                | Op::Filter(_)
                | Op::Compute(_) => {}
                _ => break,
            }
            chain.nodes.push(node);
            next = plan[node].inputs.first();
        }
        aggregates.iter().all(|aggregate| can_weigh(plan, aggregate)).then_some(chain)
    }

    /// Gives any new group that may be factorized in turn.
    fn factorize(mut self, plan: &mut Plan) -> Option<NodeId> {
        let [top, _, ..] = self.hops[..] else {
            self.count_matches(plan);
            return None;
        };
        let (input, above) = (plan[self.nodes[top]].inputs[0], self.reads(plan, top + 1, true));
        let needed: Vec<ColumnId> =
            plan[input].columns.iter().copied().filter(|column| above.contains(column)).collect();
        let mut later_hops = self.hops[..self.hops.len() - 1].iter().rev().copied();
        let cut = later_hops.find(|&hop| needed.len() > 1 && self.can_cut_at(plan, hop));
        // Few paths of one hop share both ends, and equal floats may still differ to an expression.
        let is_key = |column: &ColumnId| {
            plan[*column].ty.dtype.is_atom() && !plan[*column].ty.dtype.is_float()
        };
        if cut.is_none() && (needed.len() > 1 && self.hops.len() < 3 || !needed.iter().all(is_key))
        {
            return None;
        }
        self.group = split_means(plan, self.group);
        Some(match cut {
            Some(hop) => self.backward(plan, hop),
            None => self.forward(plan, top, &needed),
        })
    }

    /// The columns that its first nodes read, and perhaps its group.
    fn reads(&self, plan: &Plan, count: usize, with_group: bool) -> HashSet<ColumnId> {
        let nodes = self.nodes[..count].iter().chain(with_group.then_some(&self.group));
        plan.reads(nodes.flat_map(|&node| plan[node].op.exprs())).collect()
    }

    /// Makes its first nodes hand on whatever now comes from below them.
    fn refresh(&self, plan: &mut Plan, count: usize) {
        for &node in self.nodes[..count].iter().rev() {
            plan[node].columns = plan.available(&plan[node].op, &plan[node].inputs);
        }
    }

    fn parts(&self, plan: &Plan) -> (Vec<Definition>, Vec<Aggregate>) {
        (plan[self.group].op.definitions().to_vec(), plan[self.group].op.aggregates().to_vec())
    }

    /// Counts each row below the group as many times as a column says.
    fn weigh(&self, plan: &mut Plan, count: ColumnId) {
        let (keys, aggregates) = self.parts(plan);
        let aggregates =
            aggregates.iter().map(|aggregate| weighed(plan, aggregate, count)).collect();
        plan[self.group].op = Op::Group { keys, aggregates };
    }

    fn forward(&self, plan: &mut Plan, hop: usize, needed: &[ColumnId]) -> NodeId {
        let (expand, count) = (self.nodes[hop], new_count(plan));
        let keys = needed.iter().map(|&column| (column, plan.column_expr(column))).collect();
        let meeting = plan.add_node(
            Op::Group { keys, aggregates: vec![count.clone()] },
            plan[expand].inputs.clone(),
        );
        (plan[meeting].factorizes, plan[meeting].ordered) = (true, plan[expand].ordered);
        plan[expand].inputs = vec![meeting];
        self.refresh(plan, hop + 1);
        self.weigh(plan, count.column);
        meeting
    }

    /// The column that a hop starts from, and those that come of it.
    fn columns_of_hop(&self, plan: &Plan, hop: usize) -> Option<(ColumnId, HashSet<ColumnId>)> {
        let start = plan.as_column(plan[self.nodes[hop]].op.exprs()[0])?;
        Some((start, self.nodes[..=hop].iter().flat_map(|&node| plan[node].op.defined()).collect()))
    }

    /// Whether nothing mixes the columns from before a hop with those from after.
    fn can_cut_at(&self, plan: &Plan, hop: usize) -> bool {
        let (Some((start, later)), (keys, aggregates)) =
            (self.columns_of_hop(plan, hop), self.parts(plan))
        else {
            return false;
        };
        let is_later = |column: ColumnId| column == start || later.contains(&column);
        let is_apart = |Aggregate { builtin, args, .. }: &Aggregate| {
            let reads = || plan.reads(args.iter().copied());
            !reads().any(|column| later.contains(&column))
                || (*builtin != Builtin::CountDistinct && reads().all(is_later))
        };
        self.reads(plan, hop + 1, false).into_iter().all(is_later)
            && !plan.reads(keys.iter().map(|(_, key)| *key)).any(|column| later.contains(&column))
            && aggregates.iter().all(is_apart)
    }

    fn backward(&self, plan: &mut Plan, hop: usize) -> NodeId {
        let (start, later) = self.columns_of_hop(plan, hop).expect("the chain can be cut there");
        let (expand, (keys, old), count) = (self.nodes[hop], self.parts(plan), new_count(plan));
        let (earlier, from) = (plan[expand].inputs[0], plan.column_expr(start));
        let distinct = plan.add_node(
            Op::Group { keys: vec![(start, from)], aggregates: Vec::new() },
            vec![earlier],
        );
        plan[expand].inputs = vec![distinct];
        self.refresh(plan, hop + 1);

        let (mut parts, mut aggregates) = (vec![count.clone()], Vec::new());
        for aggregate in old {
            if plan.reads(aggregate.args.iter().copied()).any(|column| later.contains(&column)) {
                let (part, whole) = merged(plan, &aggregate);
                parts.push(part);
                aggregates.push(whole);
            } else {
                aggregates.push(weighed(plan, &aggregate, count.column));
            }
        }
        let key = plan.add_column(plan[start].name.clone(), plan[start].ty);
        let each = plan.add_node(
            Op::Group { keys: vec![(key, from)], aggregates: parts },
            vec![self.nodes[0]],
        );
        let matching = Matching::new(
            JoinOp::Plain(JoinKind::Inner),
            vec![[from, plan.column_expr(key)]],
            Vec::new(),
        );
        let join = plan.add_node(Op::Join(matching), vec![earlier, each]);
        (plan[each].factorizes, plan[each].ordered, plan[join].ordered) =
            (true, false, plan[expand].ordered);
        (plan[self.group].op, plan[self.group].inputs) =
            (Op::Group { keys, aggregates }, vec![join]);
        each
    }

    fn count_matches(&mut self, plan: &mut Plan) {
        let Some(&last) = self.nodes.last() else { return };
        let Op::Graph(GraphOp::Match(mut pattern)) = plan[last].op.clone() else { return };
        let read = self.reads(plan, self.nodes.len(), true);
        let listed = pattern
            .variables
            .iter()
            .rposition(|variable| read.contains(&variable.node))
            .map_or(0, |last| last + 1);
        if listed < pattern.variables.len() && pattern.counted.is_none() {
            let count = new_count(plan).column;
            pattern.counted = Some((listed, count));
            plan[last].op = Op::Graph(GraphOp::Match(pattern));
            self.group = split_means(plan, self.group);
            self.refresh(plan, self.nodes.len());
            self.weigh(plan, count);
        }
    }
}
