-- SPDX-License-Identifier: BSD-3-Clause
-- Reads a namespace's catalog, and perhaps replaces it. The revision has a key of its own, so that
-- a batch can check it along with its other reads.
--
-- KEYS  the revision, the catalog
-- ARGV  nothing, or   1 the revision that was read ('' if none)   2 the new catalog
-- Reply the time in ms, the revision, the catalog, whether it was replaced

local time = redis.call('TIME')
local revision, catalog = unpack(redis.call('MGET', KEYS[1], KEYS[2]))
local replaces = ARGV[1] == (revision or '')
if replaces then
  -- From the clock, so that a catalog made after a flush never repeats an earlier revision.
  local next_revision = math.max(time[1] * 1000000 + time[2], (tonumber(revision) or 0) + 1)
  revision, catalog = string.format('%d', next_revision), ARGV[2]
  redis.call('MSET', KEYS[1], revision, KEYS[2], catalog)
end
return {time[1] * 1000 + math.floor(time[2] / 1000), revision or '', catalog, replaces and 1 or 0}
