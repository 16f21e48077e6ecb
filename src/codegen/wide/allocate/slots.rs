//! Gives the spill slots their offsets. Values that are never live together share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::liveness::Liveness;
use super::moves::SCRATCH_SLOTS;
use super::{Move, Place};
use crate::codegen::wide::machine::Program;
use crate::codegen::wide::register::{Class, Virtual};

/// The offset of each value's slot, and the size of all slots.
pub(super) fn assign(program: &Program, liveness: &Liveness, moves: &[Move]) -> (Vec<i32>, usize) {
    let stored = moves
        .iter()
        .filter_map(|it| if let Place::Slot(value) = it.to { Some(value) } else { None });
    let (scratch, spilled): (Vec<_>, Vec<_>) =
        stored.partition(|it| it.index() >= program.register_count);
    let mut offsets = vec![0; program.register_count + SCRATCH_SLOTS];
    let mut end = 0;
    let mut extend = |class| {
        let offset = end as i32;
        end += program.kept_size(class).bytes();
        offset
    };
    // The larger slots come first, which aligns them all.
    for index in scratch.into_iter().map(Virtual::index).sorted().dedup() {
        offsets[index] = extend(Class::Vector);
    }
    for class in [Class::Vector, Class::General, Class::Mask] {
        let extent = |value: &Virtual| &liveness.values[value.index()].extent;
        let values = spilled.iter().filter(|it| it.class() == class);
        let mut taken = BinaryHeap::new();
        for value in values.sorted_by_key(|it| (extent(it).start, it.index())).dedup() {
            let is_free =
                taken.peek().is_some_and(|&Reverse((until, _))| until <= extent(value).start);
            let reused = is_free.then(|| taken.pop()).flatten().map(|Reverse((_, offset))| offset);
            let offset = reused.unwrap_or_else(|| extend(class));
            taken.push(Reverse((extent(value).end, offset)));
            offsets[value.index()] = offset;
        }
    }
    (offsets, end)
}
