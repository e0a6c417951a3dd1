//! Maximum matching between items and slots. First fit would let a loose slot take the item
//! that a strict one needs.

use std::collections::VecDeque;

/// Items are added in order of preference: one that has a slot keeps having one.
#[derive(Debug, Clone, Default)]
pub struct Pairing {
    /// The item in each slot.
    holders: Vec<Option<usize>>,
    /// The slots that each item fits.
    fits: Vec<Vec<usize>>,
}

impl Pairing {
    pub fn new(slots: usize) -> Self {
        Self { holders: vec![None; slots], fits: Vec::new() }
    }

    pub fn add_slot(&mut self) {
        self.holders.push(None);
    }

    pub fn holder(&self, slot: usize) -> Option<usize> {
        self.holders[slot]
    }

    /// Adds the next item. True if it got a slot, for which others may have moved.
    pub fn add_where(&mut self, fits: impl Fn(usize) -> bool) -> bool {
        self.add((0..self.holders.len()).filter(|slot| fits(*slot)).collect())
    }

    /// The same, given the slots that it fits.
    pub fn add(&mut self, fitting: Vec<usize>) -> bool {
        let chain = self.chain_to_free_slot(&fitting);
        let mut mover = Some(self.fits.len());
        self.fits.push(fitting);
        for slot in &chain {
            mover = std::mem::replace(&mut self.holders[*slot], mover);
        }
        !chain.is_empty()
    }

    /// The slot that such an item would get.
    pub fn room_for(&self, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let fitting: Vec<usize> = (0..self.holders.len()).filter(|slot| fits(*slot)).collect();
        self.chain_to_free_slot(&fitting).first().copied()
    }

    /// An augmenting path: slots from one in `fitting` to a free one, where each slot's holder fits the next slot.
    fn chain_to_free_slot(&self, fitting: &[usize]) -> Vec<usize> {
        if let Some(free) = fitting.iter().find(|slot| self.holders[**slot].is_none()) {
            return vec![*free];
        }
        if fitting.is_empty() || self.holders.iter().all(Option::is_some) {
            return Vec::new();
        }
        let mut reached_from: Vec<Option<usize>> = vec![None; self.holders.len()];
        for slot in fitting {
            reached_from[*slot] = Some(*slot);
        }
        let mut queue: VecDeque<usize> = fitting.iter().copied().collect();
        while let Some(slot) = queue.pop_front() {
            let Some(holder) = self.holders[slot] else {
                let back = |slot: &usize| reached_from[*slot].filter(|previous| previous != slot);
                let mut chain: Vec<usize> = std::iter::successors(Some(slot), back).collect();
                chain.reverse();
                return chain;
            };
            for next in &self.fits[holder] {
                if reached_from[*next].is_none() {
                    reached_from[*next] = Some(slot);
                    queue.push_back(*next);
                }
            }
        }
        Vec::new()
    }
}
