-- SPDX-License-Identifier: BSD-3-Clause
-- The keys of a promoted subject. Each begins with its head's name, and so shares its cluster slot.
--
--   HEAD:index                        the names below, scored by their expiry in s
--   HEAD:claims, HEAD:claim-expiries  see claims.lua
--   HEAD:SERIES:PER:totals:TRACK      see totals.lua, and for :seeded-totals
--   HEAD:SERIES:PER:members:TRACK     see members.lua, and for :sketch, :sketched, :seeded-members
--
-- A `subject` is {head, now, expires, mark, clock, least_s, layouts}. Its head outlives its children.
--
-- Layouts say which tracks each series has. They come from the namespace's catalog, so they include
-- the windows of replicas on other definitions. layout.rs writes them.

local function lifetime_s(expires, clock, least_s)
  return max(expires - floor(clock / 1000), least_s)
end

-- Keeps a child that has just been written until at least `until_ms`. Expiries are rounded up to a
-- sixteenth of `span_ms`, so that most writes leave them alone.
local function retain(subject, child, until_ms, span_ms)
  local step_s = math.ceil(span_ms / 16000)
  local expires = (floor(until_ms / 1000 / step_s) + 1) * step_s
  local index = subject.head .. ':index'
  if call('ZADD', index, 'GT', 'CH', expires, child) == 0 then return end
  subject.expires = max(subject.expires, expires)
  call('EXPIRE', subject.head .. child, lifetime_s(expires, subject.clock, subject.least_s))
  call('EXPIRE', index, lifetime_s(subject.expires, subject.clock, subject.least_s))
  -- A child must not outlive its entry, and lifetimes are rounded up or raised to the least.
  local expired = call('ZCOUNT', index, '-inf', floor(subject.clock / 1000) - 2)
  if expired > 0 and subject.least_s == LEAST_S then
    call('ZREMRANGEBYRANK', index, 0, math.min(expired, 64) - 1)
  end
end

local function save_head(subject)
  local trailer = pack(TRAILER, subject.mark, subject.now, subject.expires)
  call('SET', subject.head, trailer, 'EX', lifetime_s(subject.expires, subject.clock, subject.least_s))
end

-- Gives a function from a series id to its layout, or to nil for a series that is no longer fed.
-- Nothing is decoded until it is needed, which for most batches is never.
local function open_layouts(encoded)
  local layouts
  return function(series)
    if not layouts then
      layouts = {}
      local at = 1
      while at <= #encoded do
        local id, layout, after = parse('<c6I4c0', encoded, at)
        layouts[id], at = layout, after
      end
    end
    if type(layouts[series]) == 'string' then layouts[series] = cmsgpack.unpack(layouts[series]) end
    return layouts[series]
  end
end

-- What the names of a cell's children begin with.
local function cell_name(layout, per)
  if per ~= '' then per = string.format('%08x%08x%08x%08x', parse('>I4I4I4I4', per)) end
  return ':' .. layout.name .. ':' .. per .. ':'
end

-- The start of the bucket that is `back` before the one that holds `at`; nil outside a calendar.
-- A sliding track has no grid, and keeps each millisecond.
local function slot_of(track, at, back)
  local grid = track.grid
  if not grid then return at end
  if type(grid) == 'number' then return at - at % grid - back * grid end
  local low, high = 1, #grid
  if at < grid[low] or at >= grid[high] then return nil end
  while high - low > 1 do
    local middle = floor((low + high) / 2)
    if grid[middle] <= at then low = middle else high = middle end
  end
  return grid[low - back]
end

-- The earliest time inside a window, which is a length if it slides and otherwise a bucket count.
-- Only a retired window can be outside its calendar; it then holds nothing.
local function first_of(track, window, now)
  if not track.grid then return now - window + 1 end
  return slot_of(track, now, window - 1) or now + 1
end
