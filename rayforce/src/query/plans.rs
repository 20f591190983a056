//! Plans a shape of query once on each thread. The optimizer sees no data, so a plan holds nothing
//! that new rows or parameters could make wrong.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::data::Frame;
use crate::exec::Schedule;
use crate::optimize::{Pass, optimize};
use crate::plan::{Inputs, Relation, Shape, Slots, bind};
use crate::runtime::Result;

/// A plan is kept until between this many others and twice as many have been made since its use.
const GENERATION: usize = 128;

struct Kept {
    schedule: Arc<Schedule>,
    slots: Slots,
}

#[derive(Default)]
struct Plans {
    recent: HashMap<Vec<u8>, Rc<Kept>>,
    earlier: HashMap<Vec<u8>, Rc<Kept>>,
}

thread_local! {
    static PLANS: RefCell<Plans> = RefCell::default();
}

impl Plans {
    fn find(&mut self, key: &[u8]) -> Option<Rc<Kept>> {
        self.recent.get(key).cloned().or_else(|| {
            let (key, kept) = self.earlier.remove_entry(key)?;
            self.keep(key, kept.clone());
            Some(kept)
        })
    }

    fn keep(&mut self, key: Vec<u8>, kept: Rc<Kept>) {
        if self.recent.len() >= GENERATION {
            self.earlier = std::mem::take(&mut self.recent);
        }
        self.recent.insert(key, kept);
    }
}

/// A thread that is ending has none.
fn with_plans<R>(act: impl FnOnce(&mut Plans) -> R) -> Option<R> {
    PLANS.try_with(|plans| act(&mut plans.borrow_mut())).ok()
}

/// `run` is as for [`bind`].
pub(super) fn prepare(
    relation: &Relation,
    disabled: &[Pass],
    run: &dyn Fn(&Relation) -> Result<Frame>,
) -> Result<(Arc<Schedule>, Inputs)> {
    let plan_afresh = || -> Result<_> {
        let (mut plan, inputs, origins) = bind(relation, run)?;
        optimize(&mut plan, disabled);
        Ok((plan, inputs, origins))
    };
    let mut shape = Shape::of(relation);
    if let Some(shape) = &mut shape {
        shape.record.put(disabled);
        if let Some(kept) = with_plans(|plans| plans.find(&shape.record.0)).flatten()
            && let Some(inputs) = kept.slots.fill(shape)
        {
            debug_assert_eq!(
                plan_afresh().map(|(plan, inputs, _)| plan.outline(&inputs).to_string()).ok(),
                Some(kept.schedule.plan.outline(&inputs).to_string())
            );
            return Ok((kept.schedule.clone(), inputs));
        }
    }
    let _span = tracing::debug_span!("plan").entered();
    let (mut plan, inputs, origins) = plan_afresh()?;
    let slots = shape.as_ref().and_then(|shape| Slots::locate(shape, &inputs, &origins));
    let slots = slots.filter(|_| plan.detach_literals());
    let schedule = Arc::new(Schedule::new(plan));
    if let Some((shape, slots)) = shape.zip(slots) {
        let kept = Rc::new(Kept { schedule: schedule.clone(), slots });
        with_plans(|plans| plans.keep(shape.record.0, kept));
    }
    Ok((schedule, inputs))
}
