// SPDX-License-Identifier: BSD-3-Clause
//! Keeps a guest's memories and tables within its limits.

use wasmtime::ResourceLimiter;

use crate::{Limit, Limits};

/// Counts all memories together, and all tables, since a component may have many.
pub(crate) struct Limiter {
    memory_bytes_left: usize,
    table_elements_left: usize,
    core_instances: usize,
    /// A guest may cope with a refusal. If it traps instead, this is the reason to report.
    pub(crate) refused: Option<Limit>,
}

impl Limiter {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            memory_bytes_left: limits.memory_bytes,
            table_elements_left: limits.table_elements,
            core_instances: limits.core_instances,
            refused: None,
        }
    }

    fn grow(
        &mut self,
        limit: Limit,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> bool {
        let left = match limit {
            Limit::Memory => &mut self.memory_bytes_left,
            _ => &mut self.table_elements_left,
        };
        match left.checked_sub(desired.saturating_sub(current)) {
            Some(rest) if maximum.is_none_or(|maximum| desired <= maximum) => {
                *left = rest;
                true
            }
            _ => {
                self.refused = Some(limit);
                false
            }
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(Limit::Memory, current, desired, maximum))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(Limit::Tables, current, desired, maximum))
    }

    fn instances(&self) -> usize {
        self.core_instances
    }

    fn tables(&self) -> usize {
        self.core_instances
    }

    fn memories(&self) -> usize {
        self.core_instances
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_memories_share_one_limit() {
        let mut limiter = Limiter::new(&Limits { memory_bytes: 100, ..Limits::default() });
        assert!(limiter.grow(Limit::Memory, 0, 60, None));
        assert!(limiter.grow(Limit::Memory, 0, 40, None));
        assert_eq!(limiter.refused, None);
        assert!(!limiter.grow(Limit::Memory, 40, 41, None));
        assert_eq!(limiter.refused, Some(Limit::Memory));
    }
}
