-- SPDX-License-Identifier: BSD-3-Clause
-- Distinct counts of a promoted subject. For each track:
--
--   members:TRACK      each member, scored by the slot in which it was last seen. Every window ends
--                      now, so its value is a ZCOUNT. A sliding track keeps the newest cap + 1.
--   sketch:TRACK:SLOT  tumbling only: each bucket's HyperLogLog. It is fed from the first member,
--                      so that passing the exact limit needs no long conversion.
--   sketched:TRACK     the latest bucket that passed the limit. A window that holds it is estimated.
--
-- For the cell, `seeded-members` is the time of its latest seed.

local NO_NOTE = -math.huge

local function read_note(subject, child)
  return subject.mark == ANNOTATED and tonumber(call('GET', subject.head .. child)) or NO_NOTE
end

local function raise_note(subject, child, time, span_ms)
  if time > read_note(subject, child) then call('SET', subject.head .. child, time, 'KEEPTTL') end
  subject.mark = ANNOTATED
  retain(subject, child, time + span_ms, span_ms)
end

local function sketch_name(cell, track, slot)
  return string.format('%ssketch:%s:%d', cell.name, track.name, slot)
end

local function estimate(subject, cell, track, buckets)
  local sketches = {}
  for back = 0, buckets - 1 do
    local slot = slot_of(track, subject.now, back)
    if slot then sketches[#sketches + 1] = subject.head .. sketch_name(cell, track, slot) end
  end
  return #sketches > 0 and call('PFCOUNT', unpack(sketches)) or 0
end

local function add_to_sketches(subject, cell, key, track, sketched)
  local horizon, slots, by_slot = subject.now - track.span_ms, {}, {}
  for index, time in ipairs(cell.times) do
    local slot = slot_of(track, time, 0)
    if slot and slot > horizon then
      if not by_slot[slot] then slots[#slots + 1], by_slot[slot] = slot, {} end
      table.insert(by_slot[slot], cell.values[index])
    end
  end
  for _, slot in ipairs(slots) do
    local sketch = sketch_name(cell, track, slot)
    in_chunks(by_slot[slot], function(...) return call('PFADD', subject.head .. sketch, ...) end)
    retain(subject, sketch, slot + track.span_ms, track.span_ms)
    if slot <= sketched or call('ZCOUNT', key, decimal(slot), decimal(slot)) > cell.layout.limit then
      raise_note(subject, cell.name .. 'sketched:' .. track.name, slot, track.span_ms)
    end
  end
end

local function add_members(subject, cell, child, key, track, sketched)
  local horizon = subject.now - track.span_ms
  local exact, newest = {}, horizon
  for index, time in ipairs(cell.times) do
    local slot = slot_of(track, time, 0)
    -- Any window that holds an earlier bucket holds the sketched one too.
    if slot and slot > horizon and slot > sketched then
      exact[#exact + 1], exact[#exact + 2] = decimal(slot), cell.values[index]
      newest = max(newest, slot)
    end
  end
  if #exact == 0 then return end

  local added = in_chunks(exact, function(...) return call('ZADD', key, 'GT', ...) end)
  call('ZREMRANGEBYSCORE', key, '-inf', decimal(horizon))
  if added ~= 0 and not track.grid then
    call('ZREMRANGEBYRANK', key, '0', decimal(-cell.layout.limit - 2))
  end
  retain(subject, child, newest + track.span_ms, track.span_ms)
end

-- Adds a cell's members. With a `report`, it tells there what each window held before, or its
-- estimate after, and when each of these members was last seen.
local function serve_members(subject, cell, report)
  local seeded = report and read_note(subject, cell.name .. 'seeded-members')
  for _, track in ipairs(cell.layout.tracks) do
    local child = cell.name .. 'members:' .. track.name
    local key = subject.head .. child
    local sketched = track.grid and read_note(subject, cell.name .. 'sketched:' .. track.name) or NO_NOTE
    local estimated = {}
    if report then
      local slot = track.grid and slot_of(track, subject.now, 0)
      report[#report + 1] = slot and call('ZCOUNT', key, decimal(slot), '+inf') or 0
      for _, window in ipairs(track.windows) do
        local first = first_of(track, window, subject.now)
        if first <= sketched then estimated[#report + 1] = window end
        report[#report + 1] = first > sketched and call('ZCOUNT', key, decimal(first), '+inf') or 0
        report[#report + 1] = first <= sketched
        report[#report + 1] = first <= seeded
      end
      local sightings = {}
      local times = in_chunks(cell.values, function(...) return call('ZMSCORE', key, ...) end)
      for index = 1, #times do
        if times[index] then sightings[#sightings + 1] = {cell.values[index], tonumber(times[index])} end
      end
      report[#report + 1] = sightings
    end
    add_members(subject, cell, child, key, track, sketched)
    if track.grid then add_to_sketches(subject, cell, key, track, sketched) end
    for position, buckets in pairs(estimated) do
      report[position] = estimate(subject, cell, track, buckets)
    end
  end
end
