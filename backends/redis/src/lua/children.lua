-- SPDX-License-Identifier: BSD-3-Clause
-- The keys of a promoted subject. Each begins with its head's name, and so shares its cluster slot.
--
--   HEAD:index                        the names below, scored by their expiry in s
--   HEAD:claims, HEAD:claim-expiries  see claims.lua
--   HEAD:SERIES:PER:totals:TRACK      see totals.lua, and for :seeded-totals
--   HEAD:SERIES:PER:members:TRACK     see members.lua, and for :sketch, :sketched, :seeded-members
--
-- A subject's head outlives its children.
--
-- Layouts say which tracks each series has. They come from the namespace's catalog, so they include
-- the windows of replicas on other definitions. layout.rs writes them.

local function lifetime_s(expires, clock, least_s)
  return max(expires - floor(clock / 1000), least_s)
end

-- `mark` is nil for a subject that is about to be promoted.
local function open_subject(head, now, expires, mark, clock, least_s, layouts)
  return {head = head, now = now, expires = expires, mark = mark,
    clock = clock, least_s = least_s, layouts = layouts, written = {}, needed = {}}
end

-- Has `save_subject` keep a child that has just been written until at least `until_ms`. Expiries
-- are rounded up to a sixteenth of `span_ms`, so that most writes leave them alone.
local function retain(subject, child, until_ms, span_ms)
  local step_s = math.ceil(span_ms / 16000)
  local expires, earlier = (floor(until_ms / 1000 / step_s) + 1) * step_s, subject.needed[child]
  if not earlier then subject.written[#subject.written + 1] = child end
  subject.needed[child] = earlier and max(earlier, expires) or expires
end

local function expire(subject, key, expires)
  call('EXPIRE', key, decimal(lifetime_s(expires, subject.clock, subject.least_s)))
end

local function extend_lifetimes(subject)
  local index, raised = subject.head .. ':index', {}
  local listed = in_chunks(subject.written, function(...) return call('ZMSCORE', index, ...) end)
  for position, child in ipairs(subject.written) do
    local expires = subject.needed[child]
    if expires > (tonumber(listed[position]) or 0) then
      raised[#raised + 1], raised[#raised + 2] = decimal(expires), child
      subject.expires = max(subject.expires, expires)
      expire(subject, subject.head .. child, expires)
    end
  end
  if #raised == 0 then return end

  in_chunks(raised, function(...) return call('ZADD', index, ...) end)
  expire(subject, index, subject.expires)
  -- A child must not outlive its entry, and lifetimes are rounded up or raised to the least.
  local expired = call('ZCOUNT', index, '-inf', decimal(floor(subject.clock / 1000) - 2))
  if expired > 0 and subject.least_s == LEAST_S then
    call('ZREMRANGEBYRANK', index, 0, math.min(expired, #raised + 64) - 1)
  end
end

-- Ends every write to a promoted subject.
local function save_subject(subject)
  extend_lifetimes(subject)
  local lifetime = decimal(lifetime_s(subject.expires, subject.clock, subject.least_s))
  call('SET', subject.head, pack(TRAILER, subject.mark, subject.now, subject.expires), 'EX', lifetime)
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
