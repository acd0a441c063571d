-- SPDX-License-Identifier: BSD-3-Clause
-- Erases a bounded slice of one subject.
--
-- KEYS  the head, and a key that never exists, so that Redis refuses this while the slot is moving
-- ARGV  1 where to go on in the index   2 'all', or 'some' with   3 series ids   4... their names
-- Reply how many keys or journal blocks were erased, and where to go on, or nil when it is whole

local SLICE = 500
local head_key, index = KEYS[1], KEYS[1] .. ':index'
local erased = 0

local function erase_child(child)
  erased = erased + call('UNLINK', head_key .. child)
  call('ZREM', index, child)
end

if ARGV[2] == 'all' then
  for _, child in ipairs(call('ZRANGE', index, 0, SLICE - 1)) do erase_child(child) end
  -- The head goes last: without it, a write would start a journal and hide the children.
  if call('EXISTS', index) == 1 then return {erased, '0'} end
  return {erased + call('UNLINK', head_key), false}
end

local head = call('GET', head_key)
if head and read_trailer(head) < PROMOTED then
  local doomed, kept = series_set(ARGV[3]), {}
  for _, block in ipairs(read_blocks(head)) do
    local records = without_series(block.records, doomed)
    if records ~= block.records then erased = erased + 1 end
    if records ~= '' then
      kept[#kept + 1] = records .. pack(TRAILER, #records, block.time, block.expires)
    end
  end
  if #kept == 0 then call('UNLINK', head_key) else call('SET', head_key, concat(kept), 'KEEPTTL') end
end

local names = {}
for position = 4, #ARGV do names[ARGV[position]] = true end
local cursor, found = unpack(call('ZSCAN', index, ARGV[1], 'COUNT', SLICE))
for position = 1, #found, 2 do
  if names[string.match(found[position], '^:([^:]*):') or ''] then erase_child(found[position]) end
end
return {erased, cursor ~= '0' and cursor}
