//! Styles' names, none of which is given to another style unasked.

use tunefinch_evolve::{ContentHash, JobRecord, Name, Product};

use super::{Change, Scheduler};
use crate::{Catalog, Refusal};

impl Scheduler {
    /// Gives the style in blob `hash` a name.
    pub fn name_style(
        &mut self,
        name: Name,
        hash: ContentHash,
        replace: bool,
    ) -> Result<(), Refusal> {
        if !replace {
            self.check_style_name(&name)?;
        }
        self.catalog.styles.insert(name.clone(), hash);
        self.changes.push(Change::Style { name, hash: Some(hash) });
        Ok(())
    }

    /// Takes a style's name away.
    pub fn remove_style(&mut self, name: Name) -> Result<(), Refusal> {
        self.catalog.style(&name)?;
        self.catalog.styles.remove(&name).ok_or(Refusal::BuiltIn)?;
        self.changes.push(Change::Style { name, hash: None });
        Ok(())
    }

    /// Fails if a style has that name, or a job under way will give it one.
    pub fn check_style_name(&self, name: &Name) -> Result<(), Refusal> {
        if self.catalog.style(name).is_ok() {
            return Err(Refusal::StyleExists(name.clone()));
        }
        match self.windows.keys().find(|id| self.records[id].spec.plan.style_made() == Some(name)) {
            Some(&job) => Err(Refusal::StyleInTraining { name: name.clone(), job }),
            None => Ok(()),
        }
    }
}

/// Fails if the job makes a style whose name has been taken since, and it may not replace that one.
pub(super) fn check_name_is_free(catalog: &Catalog, record: &JobRecord) -> Result<(), Refusal> {
    match &record.spec.plan.product {
        Product::Style { name, replace: false } if catalog.styles.contains_key(name) => {
            Err(Refusal::StyleNameTaken(name.clone()))
        }
        _ => Ok(()),
    }
}
