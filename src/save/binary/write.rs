//! Writing the binary layout.

use super::{
    blocks::{Writer, append},
    entities,
};
use crate::{
    save::{
        Save, SaveError,
        codec::{Budget, Guard},
        contents::{Known, Section},
        fit::length_for,
        portable::Portable,
    },
    world::registry::saved::{RunForm, Shape, Trial},
};

impl Save {
    pub(in crate::save) fn pack(&self) -> Result<Vec<u8>, SaveError> {
        let (mut blocks, mut trial, mut bytes) = (Writer::default(), Trial::new(), Vec::new());
        entities::write(self, &mut bytes);
        entities::cost(self, &bytes, &trial.budget);
        blocks.add(&[&bytes]);
        bytes.clear();
        self.allocator.iter().for_each(|allocator| append(allocator, &mut bytes));
        blocks.add(&[&bytes]);
        add_part::<Known>(&self.known, &mut blocks, &trial.budget);

        for section @ Section { subject, shape, values } in &self.sections {
            let head = (section.name(), section.version(), shape);
            add_part::<(String, u32, Shape)>(&head, &mut blocks, &trial.budget);
            self.check_template(section)?;
            _ = trial.budget.spend(values.count(), values.item_size());
            trial.map_handles = subject.facts.map_handles;
            let mut first = 0;
            while first < values.count() {
                bytes.clear();
                let run = values.pack(first, &mut bytes, &mut trial);
                let run = run.map_err(|(nth, cause)| self.unwritable(section, nth, cause))?;
                let mut head = Vec::new();
                append(&run, &mut head);
                _ = Guard::packed(&trial.budget).take::<(usize, RunForm)>(&mut &head[..]);
                blocks.add(&[&head, &bytes]);
                first += run.0;
            }
        }
        blocks.flush();
        _ = trial.budget.spend(blocks.longest, 1);

        // A later version of the game may need more memory for the same save, so it keeps some of
        // what compression took from its allowance.
        let demand = self.demand_of_a_load(&trial);
        let spare = length_for(demand.saturating_mul(2)).min(blocks.total);
        Ok(blocks.finish(length_for(demand).max(spare)))
    }
}

/// `Read` is what a reader makes of the part, at a cost to the budget.
fn add_part<Read: Portable>(part: &impl serde::Serialize, blocks: &mut Writer, budget: &Budget) {
    let mut bytes = Vec::new();
    append(part, &mut bytes);
    _ = Guard::packed(budget).take::<Read>(&mut &bytes[..]);
    blocks.add(&[&bytes]);
}
