-- SPDX-License-Identifier: BSD-3-Clause
-- One partition of records, at `velocity:1:#records:{PARTITION}:`
--
--   items     a hash from each key to: revision (8 bytes), expiry in ms (NEVER if none), value
--   order     a sorted set of the keys, all with score 0, so in the order of their bytes
--   expiries  a sorted set of the keys that expire, by when
--
-- Each commit frees more expired items than it can add, and a partition whose items all expire is
-- given a lifetime itself, so nothing needs a sweep.
--
-- KEYS  items, order, expiries
-- ARGV  1 the operation   2 the kit's time, or ''   3... as each operation says

local call = redis.call
local items, order, expiries = KEYS[1], KEYS[2], KEYS[3]
local NEVER, FREED_PER_COMMIT = 2 ^ 53, 32
-- The conformance kit's time stands still while the store's runs on.
local GRACE_MS = ARGV[2] == '' and 1000 or 600000

local time = call('TIME')
local now = tonumber(ARGV[2]) or time[1] * 1000 + math.floor(time[2] / 1000)

local function live_revision(key)
  local item = call('HGET', items, key)
  if not item then return '' end
  local revision, expiry = struct.unpack('<c8i8', item)
  return now < expiry and revision or ''
end

local function remove(key)
  call('HDEL', items, key)
  call('ZREM', order, key)
  call('ZREM', expiries, key)
end

local function put(key, item)
  local _, expiry = struct.unpack('<c8i8', item)
  call('HSET', items, key, item)
  call('ZADD', order, 0, key)
  if expiry < NEVER then call('ZADD', expiries, expiry, key) else call('ZREM', expiries, key) end
end

local function set_lifetime()
  local all_expire = call('ZCARD', expiries) == call('HLEN', items)
  local last = all_expire and call('ZRANGE', expiries, -1, -1, 'WITHSCORES')[2]
  for _, key in ipairs(KEYS) do
    if last then
      call('PEXPIRE', key, string.format('%d', math.max(last - now, 0) + GRACE_MS))
    else
      call('PERSIST', key)
    end
  end
end

local operations = {}

-- ARGV  the keys.   Reply  the time, then each key with its item
function operations.get()
  local found = {}
  for index = 3, #ARGV do
    local item = call('HGET', items, ARGV[index])
    if item then found[#found + 1] = {ARGV[index], item} end
  end
  return {now, found}
end

-- ARGV  from, to, 'REV' or '', the most items, the most bytes.   Reply  as for get
function operations.scan()
  local range = {'ZRANGE', order, ARGV[3], ARGV[4], 'BYLEX', 'LIMIT', 0, ARGV[6]}
  if ARGV[5] ~= '' then range[#range + 1] = ARGV[5] end
  local found, room = {}, tonumber(ARGV[7])
  for index, key in ipairs(call(unpack(range))) do
    local item = call('HGET', items, key)
    found[index], room = {key, item}, room - (#item - 16)
    if room < 0 then break end
  end
  return {now, found}
end

-- ARGV  the deadline or '', then for each write: its key; the revision that it expects, '' for
--       none or '*' for any; its item, or '' to delete.   Reply  the verdict
function operations.commit()
  for index = 4, #ARGV, 3 do
    local expected = ARGV[index + 1]
    if expected ~= '*' and expected ~= live_revision(ARGV[index]) then return 'conflict' end
  end
  if ARGV[3] ~= '' and now >= tonumber(ARGV[3]) then return 'late' end
  for index = 4, #ARGV, 3 do
    if ARGV[index + 2] == '' then remove(ARGV[index]) else put(ARGV[index], ARGV[index + 2]) end
  end
  local expired = call('ZRANGE', expiries, '-inf', now, 'BYSCORE', 'LIMIT', 0, FREED_PER_COMMIT)
  for _, key in ipairs(expired) do remove(key) end
  set_lifetime()
  return 'committed'
end

return operations[ARGV[1]]()
