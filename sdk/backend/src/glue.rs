// SPDX-License-Identifier: BSD-3-Clause
//! Joins a backend's traits to the generated exports.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use foldhash::HashMap;

use crate::bindings::types::{self, PlanId};
use crate::bindings::{blobs, counters, lifecycle, records, seeding};
use crate::{
    Backend, Batch, Blobs, Counters, Entry, Error, Event, Instant, Mark, Page, Plan, Purged,
    Records, Result, Scope, Seeding, Settings,
};

/// Makes a backend the component's exports. Name the type, then the traits that it implements
/// besides [`Backend`](crate::Backend): `export!(Mine: Counters)`, or
/// `export!(Mine: Counters, Seeding, Records, Blobs)`.
#[macro_export]
macro_rules! export {
    ($backend:ty : $($interface:ident),+ $(,)?) => {
        #[allow(unsafe_code)]
        const _: () = {
            type Component = $crate::glue::Glue<$backend>;
            $crate::export!(@one Backend, Component);
            $($crate::export!(@one $interface, Component);)+
        };
    };
    (@one Backend, $component:ident) => {
        $crate::export!(@with $component, base, export_lifecycle, lifecycle::open);
    };
    (@one Counters, $component:ident) => {
        $crate::export!(@with $component, counting, export_counters, counters::apply);
    };
    (@one Seeding, $component:ident) => {
        $crate::export!(@with $component, seedable, export_seeding, seeding::seed);
    };
    (@one Records, $component:ident) => {
        $crate::export!(@with $component, recording, export_records, records::get);
    };
    (@one Blobs, $component:ident) => {
        $crate::export!(@with $component, storing, export_blobs, blobs::read);
    };
    (@with $component:ident, $world:ident, $export:ident, $interface:ident::$function:ident) => {
        #[cfg(target_family = "wasm")]
        $crate::bindings::$world::$export!($component with_types_in $crate::bindings::$world);
        // Native linkers refuse the exports' names. Unit tests still get the types checked.
        const _: fn() = || {
            let _ = <$component as $crate::bindings::$interface::Guest>::$function;
        };
    };
}

/// Implements the generated traits for backend `B`.
pub struct Glue<B>(PhantomData<B>);

#[derive(Default)]
struct Plans {
    by_id: HashMap<PlanId, Plan>,
    prepared: u64,
}

thread_local! {
    static OPENED: RefCell<Option<(Box<dyn Any>, Plans)>> = const { RefCell::new(None) };
}

impl<B: Backend> Glue<B> {
    fn with<T>(call: impl FnOnce(&mut B, &mut Plans) -> T) -> T {
        OPENED.with_borrow_mut(|opened| {
            let (backend, plans) = opened.as_mut().expect("the host opens a backend first");
            call(backend.downcast_mut().expect("a component has one backend"), plans)
        })
    }
}

impl Plans {
    fn get(&self, id: PlanId) -> Result<&Plan> {
        self.by_id.get(&id).ok_or_else(|| Error::other(format!("plan {id} was not prepared")))
    }

    fn join<'a>(&'a self, batch: &'a counters::Batch) -> Result<Batch<'a>> {
        let mut rest = batch.touches.as_slice();
        let mut events = Vec::with_capacity(batch.events.len());
        for event in &batch.events {
            let touches = rest.split_off(..event.touches as usize);
            let touches = touches.ok_or_else(|| Error::other("the batch lacks touches"))?;
            let writes = || touches.iter().any(|touch| touch.change.is_some());
            let claim = event.claim.as_ref().filter(|_| writes());
            events.push(Event { plan: self.get(event.plan)?, claim, touches });
        }
        Ok(Batch { events, now: batch.now })
    }
}

impl<B: Backend> lifecycle::Guest for Glue<B> {
    fn open(settings: lifecycle::Settings) -> Result<()> {
        let mut settings = Settings::new(settings.url, settings.options);
        let backend = B::open(&mut settings)?;
        settings.refuse_unknown_options()?;
        OPENED.set(Some((Box::new(backend), Plans::default())));
        Ok(())
    }

    fn capabilities() -> Vec<lifecycle::Capability> {
        Self::with(|backend, _| backend.capabilities().to_list())
    }

    fn check_health() -> Result<()> {
        Self::with(|backend, _| backend.check_health())
    }

    fn sweep(now: Option<Instant>) -> Result<bool> {
        Self::with(|backend, _| backend.sweep(now))
    }
}

impl<B: Counters> counters::Guest for Glue<B> {
    fn prepare(id: PlanId, plan: types::Plan) -> Result<()> {
        Self::with(|backend, plans| {
            let types::Plan { namespace, fingerprint, series } = plan;
            let capabilities = backend.capabilities();
            series.iter().try_for_each(|series| capabilities.check(series))?;
            plans.prepared += 1;
            plans.by_id.insert(id, Plan { serial: plans.prepared, namespace, fingerprint, series });
            Ok(())
        })
    }

    fn release(id: PlanId) {
        Self::with(|_, plans| plans.by_id.remove(&id));
    }

    fn activate(id: PlanId, now: Option<Instant>) -> Result<()> {
        Self::with(|backend, plans| backend.activate(plans.get(id)?, now))
    }

    fn apply(batch: counters::Batch) -> Result<counters::Reply> {
        Self::with(|backend, plans| Ok(backend.apply(&plans.join(&batch)?)?.0))
    }

    fn read(batch: counters::Batch) -> Result<counters::Reply> {
        Self::with(|backend, plans| Ok(backend.read(&plans.join(&batch)?)?.0))
    }

    fn purge(namespace: String, scope: Scope, cursor: Option<Vec<u8>>) -> Result<Purged> {
        Self::with(|backend, _| backend.purge(&namespace, &scope, cursor.as_deref()))
    }
}

impl<B: Seeding> seeding::Guest for Glue<B> {
    fn seed(plan: PlanId, entries: Vec<Entry>, now: Option<Instant>) -> Result<()> {
        Self::with(|backend, plans| backend.seed(plans.get(plan)?, &entries, now))
    }

    fn export_page(plan: PlanId, cursor: Option<Vec<u8>>, now: Option<Instant>) -> Result<Page> {
        Self::with(|backend, plans| backend.export_page(plans.get(plan)?, cursor.as_deref(), now))
    }

    fn marks(plan: PlanId, now: Option<Instant>) -> Result<Vec<Mark>> {
        Self::with(|backend, plans| backend.marks(plans.get(plan)?, now))
    }

    fn backdate(plan: PlanId, marks: Vec<Mark>, now: Option<Instant>) -> Result<()> {
        Self::with(|backend, plans| backend.backdate(plans.get(plan)?, &marks, now))
    }
}

impl<B: Records> records::Guest for Glue<B> {
    fn get(lookups: Vec<records::Lookup>, now: Option<Instant>) -> Result<Vec<records::Found>> {
        Self::with(|backend, _| backend.get(&lookups, now))
    }

    fn apply(commits: Vec<records::Commit>, now: Option<Instant>) -> Result<Vec<records::Verdict>> {
        Self::with(|backend, _| backend.commit(&commits, now))
    }

    fn scan(span: records::Span, now: Option<Instant>) -> Result<records::Page> {
        Self::with(|backend, _| backend.scan(&span, now))
    }
}

impl<B: Blobs> blobs::Guest for Glue<B> {
    fn begin(name: String, length: u64) -> Result<String> {
        Self::with(|backend, _| backend.begin_upload(&name, length))
    }

    fn write(upload: blobs::Upload, index: u32, chunk: Vec<u8>) -> Result<String> {
        Self::with(|backend, _| backend.write_chunk(&upload, index, chunk))
    }

    fn finish(upload: blobs::Upload, chunks: Vec<String>) -> Result<String> {
        Self::with(|backend, _| backend.finish_upload(&upload, &chunks))
    }

    fn read(payload: blobs::Payload, offset: u64, length: u32) -> Result<Option<Vec<u8>>> {
        Self::with(|backend, _| backend.read_payload(&payload, offset, length))
    }

    fn delete(name: String) -> Result<bool> {
        Self::with(|backend, _| backend.delete_payload(&name))
    }
}
