-- SPDX-License-Identifier: BSD-3-Clause
-- A subject's head: the string at `velocity:1:NAMESPACE:{SUBJECT}`. journal.rs reads the same bytes.
--
-- While the subject is small, its head is a journal of blocks, oldest first, and holds all of it:
--
--   block   = records, trailer
--   trailer = length of the records, time in ms, expiry in s      (neither time ever falls)
--   record  = kind, series (6 bytes), per (16 bytes, if PER is added to the kind), payload
--           | CLAIM, key (16), digest (8), ms to keep, the series that it has changed
--
-- Once the journal outgrows JOURNAL_LIMIT, the subject is promoted: its records move to the keys of
-- children.lua, and the head is one trailer whose length is PROMOTED or ANNOTATED.

local call, pack, parse = redis.call, struct.pack, struct.unpack
local floor, max, concat, sub = math.floor, math.max, table.concat, string.sub

local JOURNAL_LIMIT = 2048
local TRAILER, TRAILER_SIZE = '<I2i6I4', 12
local PROMOTED = 0xFFFE
-- Promoted, with seeds or sketches to look for. Most subjects have none, and skip those reads.
local ANNOTATED = 0xFFFF

local LOOK, ONE, NARROW, WIDE, MEMBER, PER, CLAIM = 0, 1, 2, 3, 4, 8, 16
local CLAIM_RECORD = '<Bc16c8i6I2c0'
local SERIES_SIZE = 6

-- The least lifetime of a key. The conformance kit's time stands still while the store's runs on.
local LEAST_S, LEAST_S_FOR_KIT = 1, 600

-- The store's time in ms, unless the kit gave one, and the least lifetime that goes with it.
local function read_clock(given)
  if given ~= '' then return tonumber(given), LEAST_S_FOR_KIT end
  local time = call('TIME')
  return time[1] * 1000 + floor(time[2] / 1000), LEAST_S
end

-- A whole number as an argument. Redis would print it as a float, which takes longer than most
-- commands do, and a batch's subjects mostly need the same few.
local decimals = {}
local function decimal(number)
  local text = decimals[number]
  if not text then
    text = string.format('%d', number)
    decimals[number] = text
  end
  return text
end

-- Passes a list as arguments, in chunks that `unpack` can take, and joins replies that are lists.
local function in_chunks(values, send)
  local size, count = 4000, #values
  if count == 0 then return {} end
  if count <= size then return send(unpack(values)) end
  local joined = {}
  for first = 1, count, size do
    local reply = send(unpack(values, first, math.min(first + size - 1, count)))
    if type(reply) == 'table' then
      for index = 1, #reply do joined[#joined + 1] = reply[index] end
    end
  end
  return joined
end

-- A head's length field, time and expiry. An absent head has zeros.
local function read_trailer(head)
  if not head then return 0, 0, 0 end
  return parse(TRAILER, head, #head - TRAILER_SIZE + 1)
end

-- Gives the position of the next record, the kind, the series (or a claim's key), the per ('' if
-- none), and the payload: a member, or an amount's three limbs.
local function read_record(records, at)
  local kind, series, position = parse('Bc6', records, at)
  if kind == CLAIM then
    local _, key, _, _, _, after = parse(CLAIM_RECORD, records, at)
    return after, CLAIM, key
  end
  local per = ''
  if kind >= PER then
    kind = kind - PER
    per, position = parse('c16', records, position)
  end
  if kind == ONE then
    return position, kind, series, per, 1, 0, 0
  elseif kind == NARROW then
    return position + 4, kind, series, per, (parse('<i4', records, position)), 0, 0
  elseif kind == MEMBER then
    return position + 16, kind, series, per, sub(records, position, position + 15)
  elseif kind == WIDE then
    local low, middle, high, after = parse('<i7i7i7', records, position)
    return after, kind, series, per, low, middle, high
  end
  return position, LOOK, series, per
end

-- A journal's blocks, oldest first.
local function read_blocks(journal)
  local newest_first, blocks, last = {}, {}, #journal
  while last > 0 do
    local length, time, expires = parse(TRAILER, journal, last - TRAILER_SIZE + 1)
    last = last - TRAILER_SIZE - length
    newest_first[#newest_first + 1] =
      {records = sub(journal, last + 1, last + length), time = time, expires = expires}
  end
  for index = #newest_first, 1, -1 do blocks[#blocks + 1] = newest_first[index] end
  return blocks
end

local function without_expired_blocks(journal, now)
  local last = #journal
  while last > 0 do
    local length, _, expires = parse(TRAILER, journal, last - TRAILER_SIZE + 1)
    if expires * 1000 <= now then return sub(journal, last + 1) end
    last = last - TRAILER_SIZE - length
  end
  return journal
end

-- Turns series ids, written one after another, into a set.
local function series_set(ids)
  local set = {}
  for at = 1, #ids, SERIES_SIZE do set[sub(ids, at, at + SERIES_SIZE - 1)] = true end
  return set
end

-- The records of all but the series in `set`, and the ids of the series that they change.
local function without_series(records, set)
  local kept, ids, at = {}, {}, 1
  while at <= #records do
    local after, kind, series = read_record(records, at)
    if not set[series] then
      kept[#kept + 1] = sub(records, at, after - 1)
      if kind ~= CLAIM then ids[#ids + 1] = series end
    end
    at = after
  end
  return concat(kept), concat(ids)
end
