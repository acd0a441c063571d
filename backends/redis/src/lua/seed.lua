-- SPDX-License-Identifier: BSD-3-Clause
-- Seeds one subject, which is promoted first, as a journal has no place for seeded data.
--
-- KEYS  the head, and a key that never exists, so that Redis refuses this while the slot is moving
-- ARGV  1 the kit's time, or ''   2 layouts   3 (time, length, records) for each time, oldest first

local clock, least_s = read_clock(ARGV[1])
local head = call('GET', KEYS[1])
local mark, last, expires = read_trailer(head)
local subject =
  open_subject(KEYS[1], max(clock, last), expires, mark, clock, least_s, open_layouts(ARGV[2]))
if mark < PROMOTED then promote(subject, head or '', '') end
subject.mark = ANNOTATED

-- Replaces the seeded amounts at the cell's times, and shifts the running totals that follow.
local function seed_totals(cell, span_ms)
  local child, from, to = cell.name .. 'seeded-totals', cell.times[1], cell.times[#cell.times]
  local key = subject.head .. child
  local before = read_entry(call('ZREVRANGEBYSCORE', key, from - 1, '-inf', 'LIMIT', 0, 1)[1])
  local next_entry = read_entry(call('ZRANGEBYSCORE', key, from, '+inf', 'LIMIT', 0, 1)[1])
  local running = next_entry and next_entry.before or before and before.after or ZERO

  local amounts, slots, stale = {}, {}, {}
  local function set(slot, amount)
    if not amounts[slot] then slots[#slots + 1] = slot end
    amounts[slot] = amount
  end
  local function take_over(first, final)
    local ending
    for _, text in ipairs(call('ZRANGEBYSCORE', key, first, final)) do
      local entry = read_entry(text)
      set(entry.slot, plus(entry.after, entry.before, -1))
      stale[#stale + 1], ending = text, entry.after
    end
    return ending
  end
  local written = {}
  local function rewrite()
    table.sort(slots)
    local entries = {}
    for index, slot in ipairs(slots) do
      entries[index] = {slot = slot, before = running, after = plus(running, amounts[slot], 1)}
      running = entries[index].after
      written[cmsgpack.pack(slot, entries[index].before, running)] = true
    end
    write_entries(key, entries)
    slots = {}
  end

  local former = take_over(from, to) or running
  for index, time in ipairs(cell.times) do set(time, cell.values[index]) end
  rewrite()
  -- Seeding the same data again shifts nothing, and so costs no more than the first time.
  local shift = plus(running, former, -1)
  if shift[1] ~= 0 or shift[2] ~= 0 or shift[3] ~= 0 then
    take_over(to + 1, '+inf')
    rewrite()
  end
  for _, text in ipairs(stale) do
    if not written[text] then call('ZREM', key, text) end
  end
  trim_entries(key, subject.now - span_ms)
  retain(subject, child, to + span_ms, span_ms)
end

local work, at = new_work(), 1
while at <= #ARGV[3] do
  local time, records
  time, records, at = parse('<i6I4c0', ARGV[3], at)
  gather(subject, work, records, time)
end
for _, cell in ipairs(work) do
  local span_ms, latest = 0, cell.times[#cell.times]
  for _, track in ipairs(cell.layout.tracks) do span_ms = max(span_ms, track.span_ms) end
  if latest + span_ms > subject.now then
    if cell.layout.distinct then
      serve_members(subject, cell, nil)
      raise_note(subject, cell.name .. 'seeded-members', latest, span_ms)
    else
      seed_totals(cell, span_ms)
    end
  end
end
save_subject(subject)
return 0
