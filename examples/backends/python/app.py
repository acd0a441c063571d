# SPDX-License-Identifier: BSD-3-Clause
"""A Velocity backend with sliding counts and sums, written against the contract with no SDK.

componentize-py finds each exported interface by the name of its class.
"""

import time
from dataclasses import dataclass
from itertools import islice

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import counters, lifecycle
from wit_world.imports import types

from store import Cell, Namespace, Window

RETENTION_MS = 31 * 24 * 3_600_000
# The least magnitude that a reading cannot carry.
OVERFLOW = 10**38

CAPABILITIES = {
    "sliding.count": 1,
    "sliding.sum": 1,
    "sliding.granularity-ms": 1,
    "retention-ms": RETENTION_MS,
    "read-your-write": 3,
    "max-instances": 1,
}


@dataclass
class Plan:
    namespace: str
    fingerprint: int
    # Those of each series, in the order of the readings.
    windows: list[list[Window]]
    all_windows: set[Window]


plans: dict[int, Plan] = {}
namespaces: dict[str, Namespace] = {}


class Lifecycle(exports.Lifecycle):
    def open(self, settings: lifecycle.Settings) -> None:
        if settings.url is not None or settings.options:
            raise failure(types.ErrorKind.MISCONFIGURED, "this backend takes no url and no options")

    def capabilities(self) -> list[lifecycle.Capability]:
        return [lifecycle.Capability(name, value) for name, value in CAPABILITIES.items()]

    def check_health(self) -> None:
        """There is no store to reach."""

    def sweep(self, now: int | None) -> bool:
        unfinished = [namespace.sweep(clock(now)) for namespace in namespaces.values()]
        return any(unfinished)


class Counters(exports.Counters):
    def prepare(self, id: int, plan: types.Plan) -> None:
        windows = [[supported(one, window) for window in one.windows] for one in plan.series]
        all_windows = {window for of_series in windows for window in of_series}
        plans[id] = Plan(plan.namespace, number(plan.fingerprint), windows, all_windows)

    def release(self, id: int) -> None:
        plans.pop(id, None)

    def activate(self, id: int, now: int | None) -> None:
        namespace_of(plans[id]).activate(plans[id].all_windows, clock(now))

    def apply(self, batch: counters.Batch) -> counters.Reply:
        now = clock(batch.now)
        reply = counters.Reply(outcomes=[], readings=[], errors=[])
        touches = iter(batch.touches)
        for event in batch.events:
            plan, own_touches = plans[event.plan], list(islice(touches, event.touches))
            try:
                namespace = namespace_of(plan)
            except Err as refusal:
                # Only this event fails: raising would say that none was counted.
                failed = counters.Outcome(counters.Status_Failed(len(reply.errors)), as_of=0)
                reply.outcomes.extend(failed for _ in own_touches)
                reply.errors.append(refusal.value)
                continue
            namespace.admit(plan.all_windows, now)
            for touch in own_touches:
                answer(namespace, plan.windows[touch.series], touch, now, reply)
        return reply

    def read(self, batch: counters.Batch) -> counters.Reply:
        """A read is a batch whose touches change nothing."""
        return self.apply(batch)

    def purge(self, namespace: str, scope: counters.Scope, cursor: bytes | None) -> counters.Purged:
        if namespace not in namespaces:
            erased = 0
        elif isinstance(scope, counters.Scope_Subject):
            named = scope.value.series
            series = None if named is None else {number(one) for one in named}
            erased = namespaces[namespace].purge(number(scope.value.subject), series)
        else:
            erased = 1 + len(namespaces.pop(namespace).subjects)
        return counters.Purged(erased, cursor=None)


def answer(
    namespace: Namespace,
    windows: list[Window],
    touch: counters.Touch,
    now: int,
    reply: counters.Reply,
) -> None:
    """Makes the touch's change, and adds the values just after it to the reply."""
    subject, key = number(touch.subject), (windows[0][0], number(touch.per) if touch.per else None)
    cell = namespace.subjects.get(subject, {}).get(key) or Cell()
    now = cell.time(now)
    status: counters.Status = counters.Status_Unchanged()
    if not isinstance(touch.change, counters.Change_None_):
        change = touch.change
        cell.add(now, number(change.value) if isinstance(change, counters.Change_Amount) else 1)
        namespace.subjects.setdefault(subject, {})[key] = cell
        status = counters.Status_Applied()
    reply.outcomes.append(counters.Outcome(status, now))

    for window in windows:
        start = now - window[1]
        total, precision = cell.total_after(start), counters.Precision.EXACT
        if abs(total) >= OVERFLOW:
            total, precision = 0, counters.Precision.OVERFLOW
        value, partial = types.Int128(*divmod(total, 1 << 64)), namespace.is_partial(window, start)
        reply.readings.append(counters.Reading(value, precision, start, now, partial, seeded=False))


def namespace_of(plan: Plan) -> Namespace:
    """Under another secret every hash differs, so the server would read zeros."""
    if plan.namespace not in namespaces:
        namespaces[plan.namespace] = Namespace(plan.fingerprint)
    if namespaces[plan.namespace].fingerprint != plan.fingerprint:
        message = f"namespace '{plan.namespace}' was written under another secret"
        raise failure(types.ErrorKind.SECRET_MISMATCH, message)
    return namespaces[plan.namespace]


def supported(series: types.Series, window: types.Window) -> Window:
    if (
        series.aggregation == types.Aggregation.DISTINCT
        or not isinstance(window, types.Window_Sliding)
        or window.value > RETENTION_MS
    ):
        message = "this backend has only sliding counts and sums, of up to 31 days"
        raise failure(types.ErrorKind.UNSUPPORTED, message)
    return number(series.id), window.value


def clock(given: int | None) -> int:
    """Only the conformance kit gives a time."""
    return time.time_ns() // 1_000_000 if given is None else given


def number(halves: types.Hash | types.Int128) -> int:
    return halves.high << 64 | halves.low


def failure(kind: types.ErrorKind, message: str) -> Err[types.Error]:
    return Err(types.Error(kind, message))
