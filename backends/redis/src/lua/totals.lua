-- SPDX-License-Identifier: BSD-3-Clause
-- Counts and sums of a promoted subject: a sorted set for each track, and one for what was seeded.
--
-- Each slot has one entry, scored by its time: (slot, running total before, running total after), in
-- MessagePack. A window is the last entry's `after` less its first entry's `before`, so it costs two
-- look-ups however many events it holds. report.rs does the subtraction.
--
-- Lua's numbers are doubles, so a total is three signed limbs, worth 1, 2^48 and 2^96.

local LIMB = 2 ^ 48
local ZERO = {0, 0, 0}

local function plus(one, other, sign)
  local low, middle = one[1] + sign * other[1], one[2] + sign * other[2]
  local high = one[3] + sign * other[3]
  if low >= LIMB or low <= -LIMB then
    local carry = math.modf(low / LIMB)
    low, middle = low - carry * LIMB, middle + carry
  end
  if middle >= LIMB or middle <= -LIMB then
    local carry = math.modf(middle / LIMB)
    middle, high = middle - carry * LIMB, high + carry
  end
  return {low, middle, high}
end

local function read_entry(text)
  if not text then return nil end
  local slot, before, after = cmsgpack.unpack(text)
  return {slot = slot, before = before, after = after, text = text}
end

local function last_entry(key)
  return read_entry(call('ZRANGE', key, '-1', '-1')[1])
end

-- Reports the last entry, and if there is one, the first inside each window or else false.
local function report_entries(subject, key, track, last, report)
  report[#report + 1] = last and last.text or false
  if not last then return end
  -- An entry that was found for a longer window is often the first of the next one too.
  local found, found_from, found_slot
  for _, window in ipairs(track.windows) do
    local first = first_of(track, window, subject.now)
    if first >= last.slot then
      report[#report + 1] = first == last.slot and last.text
    else
      if not found or first < found_from or first > found_slot then
        found = call('ZRANGEBYSCORE', key, decimal(first), '+inf', 'LIMIT', '0', '1')[1]
        found_from, found_slot = first, select(2, cmsgpack.unpack_one(found))
      end
      report[#report + 1] = found
    end
  end
end

local function write_entries(key, entries)
  local arguments = {}
  for index, entry in ipairs(entries) do
    arguments[2 * index - 1] = decimal(entry.slot)
    arguments[2 * index] = cmsgpack.pack(entry.slot, entry.before, entry.after)
  end
  in_chunks(arguments, function(...) return call('ZADD', key, ...) end)
  return arguments[2]
end

-- Frees expired entries a few at a time, but faster than they are added.
local function trim_entries(key, horizon)
  local expired = call('ZCOUNT', key, '-inf', decimal(horizon))
  if expired > 0 then call('ZREMRANGEBYRANK', key, 0, math.min(expired, 256) - 1) end
end

local function append_totals(subject, child, key, track, last, cell)
  local horizon, entries = subject.now - track.span_ms, {}
  local newest, replaced = last, nil
  for index, time in ipairs(cell.times) do
    local slot = slot_of(track, time, 0)
    if slot and slot > horizon then
      if not newest or slot > newest.slot then
        local running = newest and newest.after or ZERO
        newest = {slot = slot, before = running, after = running}
        entries[#entries + 1] = newest
      elseif newest == last and not replaced then
        entries[1], replaced = last, last.text
      end
      newest.after = plus(newest.after, cell.values[index], 1)
    end
  end
  if #entries == 0 then return end

  -- Adding before removing, since a set that empties loses its expiry.
  local first_written = write_entries(key, entries)
  if replaced and replaced ~= first_written then call('ZREM', key, replaced) end
  if not replaced then trim_entries(key, horizon) end
  retain(subject, child, newest.slot + track.span_ms, track.span_ms)
end

-- Adds a cell's amounts. With a `report`, it first tells there the entries that bound each window.
local function serve_totals(subject, cell, report)
  local seeded_key = report and subject.mark == ANNOTATED and subject.head .. cell.name .. 'seeded-totals'
  local last_seeded = seeded_key and last_entry(seeded_key)
  for _, track in ipairs(cell.layout.tracks) do
    local child = cell.name .. 'totals:' .. track.name
    local key = subject.head .. child
    local last = last_entry(key)
    if report then
      report_entries(subject, key, track, last, report)
      report_entries(subject, seeded_key, track, last_seeded, report)
    end
    append_totals(subject, child, key, track, last, cell)
  end
end
