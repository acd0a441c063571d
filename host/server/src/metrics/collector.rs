// SPDX-License-Identifier: BSD-3-Clause
//! Reads the counters and the engine's state at each scrape.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType::{Counter, Gauge, Histogram};

use super::{NamespaceMetrics, RouteMetrics, STATUSES};
use crate::api::Api;
use crate::routes;

type Label<'a> = (&'static str, &'a str);

pub(crate) struct Collector(pub(crate) Arc<Api>);

impl prometheus_client::collector::Collector for Collector {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        self.requests(&mut encoder)?;
        self.events(&mut encoder)?;
        self.backends(&mut encoder)?;
        self.definitions(&mut encoder)
    }
}

impl Collector {
    fn namespaces(&self) -> impl Iterator<Item = (Label<'_>, &NamespaceMetrics)> {
        self.0.tenants.iter().map(|(name, tenant)| (("namespace", &name[..]), &tenant.metrics))
    }

    fn used_routes(&self) -> impl Iterator<Item = ([Label<'_>; 3], &RouteMetrics)> {
        self.namespaces().flat_map(|(namespace, metrics)| {
            let routes = routes::NAMESPACED.iter().zip(&metrics.routes);
            routes.filter(|(_, seen)| !seen.duration_us.is_empty()).map(move |(route, seen)| {
                ([namespace, ("method", route.method.as_str()), ("route", route.path)], seen)
            })
        })
    }

    fn requests(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let help = "Authorised requests, by their problem's code or OK.";
        let mut family = encoder.encode_descriptor("requests", help, None, Counter)?;
        for ([namespace, method, route], seen) in self.used_routes() {
            let successes = ("OK", seen.successes.load(Relaxed));
            for (code, count) in [successes].into_iter().chain(seen.problems.counts()) {
                counter(&mut family, &[namespace, method, route, ("code", code)], count)?;
            }
        }

        let help = "From an authorised request's headers until its reply begins.";
        let mut family =
            encoder.encode_descriptor("request_duration_seconds", help, None, Histogram)?;
        for (labels, seen) in self.used_routes() {
            seen.duration_us.encode(1e6, family.encode_family(&labels)?)?;
        }

        let help = "Requests refused for their key, namespace, path or method.";
        let mut family = encoder.encode_descriptor("refusals", help, None, Counter)?;
        for (code, count) in self.0.refusals.counts() {
            counter(&mut family, &[("code", code)], count)?;
        }
        Ok(())
    }

    fn events(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let help = "How many features each recorded event or query matched.";
        let mut family = encoder.encode_descriptor("fan_out", help, None, Histogram)?;
        for (namespace, metrics) in self.namespaces() {
            metrics.fan_out.encode(1.0, family.encode_family(&[namespace])?)?;
        }

        let help = "Features in replies, by status.";
        let mut family = encoder.encode_descriptor("results", help, None, Counter)?;
        for (namespace, metrics) in self.namespaces() {
            for (status, count) in STATUSES.into_iter().zip(&metrics.results) {
                counter(&mut family, &[namespace, ("status", status)], count.load(Relaxed))?;
            }
        }
        Ok(())
    }

    fn backends(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let help = "Features in replies that have a failure in place of their values.";
        let mut family = encoder.encode_descriptor("backend_failures", help, None, Counter)?;
        for (namespace, metrics) in self.namespaces() {
            for (backend, failures) in &metrics.failures {
                for (code, count) in failures.counts() {
                    counter(
                        &mut family,
                        &[namespace, ("backend", backend), ("code", code)],
                        count,
                    )?;
                }
            }
        }

        let help = "Whether a backend can serve a namespace's features.";
        let mut family = encoder.encode_descriptor("backend_up", help, None, Gauge)?;
        let troubles = self.0.engine.readiness().troubles;
        let down: BTreeSet<_> =
            troubles.iter().map(|trouble| (&trouble.namespace[..], &trouble.backend)).collect();
        for namespace in self.0.engine.namespaces() {
            let (name, set) = (namespace.name(), namespace.features());
            for backend in BTreeSet::from_iter(set.features().iter().map(|each| &each.backend)) {
                let is_up = !down.contains(&(name, backend));
                gauge(&mut family, &[("namespace", name), ("backend", backend)], is_up.into())?;
            }
        }

        let help = "Requests that wait for one of a backend's instances.";
        let mut family = encoder.encode_descriptor("backend_waiting", help, None, Gauge)?;
        for (backend, waiting) in self.0.engine.waiting() {
            gauge(&mut family, &[("backend", backend)], waiting)?;
        }
        Ok(())
    }

    fn definitions(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let help = "How many features the version in service has.";
        let mut family = encoder.encode_descriptor("features", help, None, Gauge)?;
        for namespace in self.0.engine.namespaces() {
            let set = namespace.features();
            let labels = [("namespace", namespace.name()), ("version", set.version())];
            gauge(&mut family, &labels, set.features().len())?;
        }

        let help = "Whether a namespace's latest features cannot be loaded.";
        let mut family = encoder.encode_descriptor("features_stale", help, None, Gauge)?;
        for namespace in self.0.engine.namespaces() {
            let is_stale = namespace.is_reload_failing();
            gauge(&mut family, &[("namespace", namespace.name())], is_stale.into())?;
        }
        Ok(())
    }
}

fn counter(family: &mut MetricEncoder<'_>, labels: &[Label<'_>], count: u64) -> fmt::Result {
    family.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(&count, None)
}

fn gauge(family: &mut MetricEncoder<'_>, labels: &[Label<'_>], value: usize) -> fmt::Result {
    family.encode_family(&labels)?.encode_gauge(&(value as i64))
}

impl fmt::Debug for Collector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Collector").finish_non_exhaustive()
    }
}
