-- SPDX-License-Identifier: BSD-3-Clause
-- Reads the entries of several of one cell's totals at one moment, for an export.
--
-- KEYS  sorted sets of totals.lua
-- ARGV  1 the earliest slot   2 the most entries to take from each, or -1
-- Reply for each key, (slot, three limbs of its amount) for each entry

local slices = {}
for index, key in ipairs(KEYS) do
  local slice = {}
  for position, text in ipairs(call('ZRANGEBYSCORE', key, ARGV[1], '+inf', 'LIMIT', 0, ARGV[2])) do
    local entry = read_entry(text)
    slice[position] = {entry.slot, unpack(plus(entry.after, entry.before, -1))}
  end
  slices[index] = slice
end
return slices
