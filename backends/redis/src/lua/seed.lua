-- SPDX-License-Identifier: BSD-3-Clause
-- Seeds subjects. Each is promoted first, as a journal has no place for seeded data.
--
-- KEYS  a key that never exists, so that Redis refuses this while the slot is moving, then the heads
-- ARGV  1 the kit's time, or ''   2 layouts
--       3... for each subject, (time, length, records) for each time, oldest first

-- Replaces the seeded amounts at the cell's times, and shifts the running totals that follow.
local function seed_totals(subject, cell, span_ms)
  local child, from, to = cell.name .. 'seeded-totals', cell.times[1], cell.times[#cell.times]
  local key = subject.head .. child
  local was_seeded = call('EXISTS', key) == 1
  local function first_entry(command, nearest, farthest)
    return was_seeded and read_entry(call(command, key, decimal(nearest), farthest, 'LIMIT', '0', '1')[1])
  end
  local before = first_entry('ZREVRANGEBYSCORE', from - 1, '-inf')
  local next_entry = first_entry('ZRANGEBYSCORE', from, '+inf')
  local running = next_entry and next_entry.before or before and before.after or ZERO

  local amounts, slots, stale = {}, {}, {}
  local function set(slot, amount)
    if not amounts[slot] then slots[#slots + 1] = slot end
    amounts[slot] = amount
  end
  local function take_over(first, final)
    if not next_entry then return nil end
    local ending
    for _, text in ipairs(call('ZRANGEBYSCORE', key, decimal(first), final)) do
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

  local former = take_over(from, decimal(to)) or running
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
  if was_seeded then trim_entries(key, subject.now - span_ms) end
  retain(subject, child, to + span_ms, span_ms)
end

local function seed_subject(subject, timed)
  local work, at = new_work(), 1
  while at <= #timed do
    local time, records
    time, records, at = parse('<i6I4c0', timed, at)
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
        seed_totals(subject, cell, span_ms)
      end
    end
  end
end

local clock, least_s = read_clock(ARGV[1])
local layouts, heads = open_layouts(ARGV[2]), call('MGET', unpack(KEYS))
for index = 2, #KEYS do
  local mark, last, expires = read_trailer(heads[index])
  local subject = open_subject(KEYS[index], max(clock, last), expires, mark, clock, least_s, layouts)
  if mark < PROMOTED then promote(subject, heads[index] or '', '') end
  subject.mark = ANNOTATED
  seed_subject(subject, ARGV[index + 1])
  save_subject(subject)
end
return 0
