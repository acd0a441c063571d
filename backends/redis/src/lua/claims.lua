-- SPDX-License-Identifier: BSD-3-Clause
-- Idempotency keys. A claim is a record in its holder's journal, or, once the holder is promoted:
--
--   HEAD:claims          a hash from the key to (expiry in ms, the record)
--   HEAD:claim-expiries  the keys, scored by that expiry, so that expired ones can be found

local STORED_CLAIM = '<i6'

-- The record of the claim on `key` that `head` holds, unless there is none or it has expired.
local function find_claim(head_key, head, key, clock)
  if not head then return nil end
  local mark, last = read_trailer(head)
  local now = max(clock, last)
  if mark >= PROMOTED then
    local stored = call('HGET', head_key .. ':claims', key)
    if not stored then return nil end
    local expires, start = parse(STORED_CLAIM, stored)
    return now < expires and sub(stored, start) or nil
  end
  -- Nearly every key is new, and this tells so without parsing anything.
  if not string.find(head, key, 1, true) then return nil end
  local found
  for _, block in ipairs(read_blocks(head)) do
    local at = 1
    while at <= #block.records do
      local after, kind, id = read_record(block.records, at)
      if kind == CLAIM and id == key then
        local _, _, _, keep_ms = parse(CLAIM_RECORD, block.records, at)
        if now < block.time + keep_ms then found = sub(block.records, at, after - 1) end
      end
      at = after
    end
  end
  return found
end

-- Stores {time, record} pairs for a promoted subject, and frees some that have expired.
local function store_claims(subject, claims)
  local fields, expiries, latest, longest = {}, {}, 0, 1
  for _, claim in ipairs(claims) do
    local _, key, _, keep_ms = parse(CLAIM_RECORD, claim.record)
    local expires = claim.time + keep_ms
    if expires > subject.now then
      fields[#fields + 1], fields[#fields + 2] = key, pack(STORED_CLAIM, expires) .. claim.record
      expiries[#expiries + 1], expiries[#expiries + 2] = decimal(expires), key
      latest, longest = max(latest, expires), max(longest, keep_ms)
    end
  end
  if #fields == 0 then return end

  local hash, queue = subject.head .. ':claims', subject.head .. ':claim-expiries'
  in_chunks(fields, function(...) return call('HSET', hash, ...) end)
  in_chunks(expiries, function(...) return call('ZADD', queue, ...) end)
  local now, most = decimal(subject.now), decimal(#fields + 64)
  local expired = call('ZRANGEBYSCORE', queue, '-inf', now, 'LIMIT', '0', most)
  if #expired > 0 then
    in_chunks(expired, function(...) return call('HDEL', hash, ...), call('ZREM', queue, ...) end)
  end
  retain(subject, ':claims', latest, longest)
  retain(subject, ':claim-expiries', latest, longest)
end
