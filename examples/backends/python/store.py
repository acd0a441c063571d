# SPDX-License-Identifier: BSD-3-Clause
"""What the backend keeps for one namespace, in plain Python values."""

from bisect import bisect_right
from collections import OrderedDict
from dataclasses import dataclass, field

# How many subjects one sweep looks at. Events wait while it runs.
SLICE = 1000

# A series' id, and the length of one of its windows.
Window = tuple[int, int]
# A series' id, and the `per` value if it has one.
CellKey = tuple[int, int | None]


@dataclass
class Cell:
    """One series of one subject. Running totals keep a busy cell as quick to read as a new one."""

    times: list[int] = field(default_factory=list)
    # totals[i] is the sum of all that came before times[i], and the last is the sum of all.
    totals: list[int] = field(default_factory=lambda: [0])

    def time(self, clock: int) -> int:
        """A cell's time never goes back, so a clock that does loses no event."""
        return max(clock, self.times[-1]) if self.times else clock

    def add(self, now: int, amount: int) -> None:
        self.times.append(now)
        self.totals.append(self.totals[-1] + amount)

    def total_after(self, start: int) -> int:
        return self.totals[-1] - self.totals[bisect_right(self.times, start)]

    def forget_until(self, horizon: int) -> None:
        expired = bisect_right(self.times, horizon)
        del self.times[:expired], self.totals[:expired]


@dataclass
class Namespace:
    fingerprint: int
    # Since when each current window is complete.
    marks: dict[Window, int] = field(default_factory=dict)
    # Until when each retired window is still fed, for a replica on other definitions.
    retired: dict[Window, int] = field(default_factory=dict)
    # In the order in which sweeps come to them.
    subjects: OrderedDict[int, dict[CellKey, Cell]] = field(default_factory=OrderedDict)

    def admit(self, windows: set[Window], now: int) -> None:
        """Windows that the namespace has never had are complete from now."""
        for window in windows.difference(self.marks, self.retired):
            self.marks[window] = now

    def activate(self, windows: set[Window], now: int) -> None:
        """Makes these windows the current ones, and retires the others."""
        for series, length in self.marks.keys() - windows:
            self.retired[series, length] = now + length
        self.marks = {window: self.marks.get(window, now) for window in windows}
        self.retired = {
            window: until
            for window, until in self.retired.items()
            if now <= until and window not in windows
        }

    def is_partial(self, window: Window, start: int) -> bool:
        return window not in self.marks or start < self.marks[window]

    def sweep(self, now: int) -> bool:
        """Frees what no window holds among the next subjects, and says whether it found much."""
        # Sorted, so that each series ends up with its longest window.
        spans = dict(sorted([*self.marks, *self.retired]))
        freed = 0
        for _ in range(min(SLICE, len(self.subjects))):
            subject, cells = self.subjects.popitem(last=False)
            for (series, _per), cell in cells.items():
                cell.forget_until(now - spans.get(series, 0))
            if live := {key: cell for key, cell in cells.items() if cell.times}:
                self.subjects[subject] = live
            else:
                freed += 1
        return freed > SLICE // 2

    def purge(self, subject: int, series: set[int] | None) -> int:
        """Erases the subject's cells of these series, or of all, and says how many."""
        cells = self.subjects.get(subject, {})
        doomed = [key for key in cells if series is None or key[0] in series]
        for key in doomed:
            del cells[key]
        return len(doomed)
