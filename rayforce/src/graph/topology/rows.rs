//! A list of items for each node, built in parallel.

use std::marker::PhantomData;
use std::ops::Range;

use arrow_buffer::{Buffer, ScalarBuffer};
use bytemuck::Pod;

use crate::runtime::{Context, Result};

/// It holds at most two items for each edge, so its offsets fit.
pub(crate) struct Rows<T = u32> {
    /// One more than there are nodes.
    pub(crate) offsets: ScalarBuffer<u32>,
    items: Buffer,
    item: PhantomData<T>,
}

impl<T: Pod + Send + Sync> Rows<T> {
    /// `write` starts a slice with a node's items, and gives their number. `room_before` is a running
    /// total of how many each node may have. Each thread gets a state from `start`.
    pub(crate) fn build<S: Send>(
        ctx: &Context,
        node_count: usize,
        room_before: impl Fn(usize) -> usize,
        start: impl Fn() -> Result<S> + Sync,
        write: impl Fn(&mut S, u32, &mut [T]) -> usize + Sync,
    ) -> Result<Rows<T>> {
        let tasks = tasks(node_count, &room_before);
        let mut loose = ctx.scratch::<T>(room_before(node_count))?;
        let mut offsets = ctx.scratch::<u32>(node_count + 1)?;
        offsets[0] = 0;
        let rooms = tasks.iter().map(|nodes| room_before(nodes.end) - room_before(nodes.start));
        let ends = cut(&mut offsets[1..], tasks.iter().map(Range::len));
        let parts = tasks.iter().zip(ends).zip(cut(&mut loose, rooms));
        let (_, written) = ctx.map_with(parts, start, |state, ((nodes, ends), room)| {
            let mut len = 0;
            for (node, end) in nodes.clone().zip(&mut *ends) {
                len += write(state, node as u32, &mut room[len..]);
                *end = len as u32;
            }
            Ok((ends, &room[..len]))
        })?;

        let lens = Vec::from_iter(written.iter().map(|(_, items)| items.len()));
        let mut items = ctx.scratch::<T>(lens.iter().sum())?;
        let firsts = lens.iter().scan(0, |sum, len| Some(std::mem::replace(sum, *sum + len)));
        let parts = written.into_iter().zip(firsts).zip(cut(&mut items, lens.iter().copied()));
        ctx.map(parts, |(((ends, from), first), to)| {
            ends.iter_mut().for_each(|end| *end += first as u32);
            to.copy_from_slice(from);
            Ok(())
        })?;
        Ok(Rows { offsets: offsets.freeze().into(), items: items.freeze(), item: PhantomData })
    }

    pub(crate) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Every node's items, end to end.
    #[inline]
    pub(crate) fn items(&self) -> &[T] {
        bytemuck::cast_slice(&self.items)
    }

    #[inline]
    pub(crate) fn degree(&self, node: u32) -> usize {
        (self.offsets[node as usize + 1] - self.offsets[node as usize]) as usize
    }

    #[inline]
    pub(crate) fn neighbours(&self, node: u32) -> &[T] {
        &self.items()
            [self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize]
    }

    /// Its nodes, in ranges of like work.
    pub(crate) fn tasks(&self) -> Vec<Range<usize>> {
        tasks(self.node_count(), |node| self.offsets[node] as usize)
    }
}

/// Cuts nodes into ranges of like work, given a running total of their edges. The number of threads
/// plays no part, so neither does it in a sum over the ranges.
pub(crate) fn tasks(node_count: usize, edges_before: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    const TASK_WORK: usize = 32 << 10;
    let (mut tasks, mut start) = (Vec::new(), 0);
    while start < node_count {
        let enough = start + edges_before(start) + TASK_WORK;
        let (mut end, mut most) = (start + 1, node_count.min(start + TASK_WORK));
        while end < most {
            let middle = end.midpoint(most);
            if middle + edges_before(middle) < enough { end = middle + 1 } else { most = middle }
        }
        tasks.push(start..end);
        start = end;
    }
    tasks
}

/// Consecutive pieces of these lengths.
pub(crate) fn cut<T>(
    mut items: &mut [T],
    lens: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lens.map(move |len| items.split_off_mut(..len).unwrap_or_default())
}
