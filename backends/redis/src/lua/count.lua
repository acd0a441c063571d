-- SPDX-License-Identifier: BSD-3-Clause
-- One batch. It stores records and gives back what the subjects held before; the component does the
-- arithmetic, since Redis's one thread is what limits throughput. request.rs writes the arguments.
--
-- KEYS  the witness, the catalog, then each subject's head
-- ARGV  1 this server's lineage        2 the catalog's revision      3 the kit's time, or ''
--       4, 5 the times between which the calendars hold              6 layouts
--       7 events that have claims      8 each subject's SHARE
-- Reply the witness, the clock, each head as it was (after a report, if promoted), the verdicts,
--       as one MessagePack list, which costs both sides less than as many Redis strings
--
-- On a cluster the catalog is elsewhere, and a key that never exists stands in for it. That makes
-- Redis refuse the script while its slot is moving, when children could be on either node. The
-- component then sends the head alone, with no lineage, which is enough for a journal.

-- How long to keep the new records, how many leading bytes of them only look, whether to promote,
-- and the records. They are in one argument, since Redis spends much on each.
local SHARE = '<I4I4BI4c0'

local is_moving = ARGV[1] == ''
local guards = is_moving and 0 or 2
local stored = in_chunks(KEYS, function(...) return call('MGET', ...) end)
if not is_moving then
  if not stored[1] or sub(stored[1], 9) ~= ARGV[1] then
    return redis.error_reply('UNWITNESSED the store may have lost writes')
  end
  if (stored[2] or '') ~= ARGV[2] then return redis.error_reply('STALE the catalog has changed') end
end
local clock, least_s = read_clock(ARGV[3])
if clock < tonumber(ARGV[4]) or clock >= tonumber(ARGV[5]) then
  return redis.error_reply(string.format('OFFCALENDAR %d', clock))
end

-- Claims are decided first, so that an event is taken or refused on all its subjects together.
local accepted, refused, verdicts = {}, {}, {}
local function add_to(lists, subject, records)
  local list = lists[subject]
  if list then list[#list + 1] = records else lists[subject] = {records} end
end

local claimed, claimed_now, at = ARGV[7], {}, 1
while at <= #claimed do
  local event, holder, shares, claim
  event, holder, shares, claim, at = parse('<I4I4I2I2c0', claimed, at)
  local key = sub(claim, 2, 17)
  local earlier = claimed_now[key]
    or find_claim(KEYS[guards + holder], stored[guards + holder], key, clock)
  if not earlier then
    for _ = 1, shares do
      local subject, records
      subject, records, at = parse('<I4I4c0', claimed, at)
      add_to(accepted, subject, records)
    end
  else
    local _, _, digest, keep_ms = parse(CLAIM_RECORD, claim)
    local _, _, earlier_digest, _, counted = parse(CLAIM_RECORD, earlier)
    local conflicts, counted_set, missed = digest ~= earlier_digest, series_set(counted), ''
    for _ = 1, shares do
      local subject, records
      subject, records, at = parse('<I4I4c0', claimed, at)
      add_to(refused, subject, records)
      if not conflicts then
        local rest, ids = without_series(records, counted_set)
        add_to(accepted, subject, rest)
        missed = missed .. ids
      end
    end
    verdicts[#verdicts + 1] = pack('<I4BI2c0', event, conflicts and 1 or 0, #counted, counted)
    counted = counted .. missed
    claim = missed ~= '' and pack(CLAIM_RECORD, CLAIM, key, digest, keep_ms, #counted, counted)
  end
  if claim then
    add_to(accepted, holder, claim)
    claimed_now[key] = claim
  end
end

local layouts = open_layouts(ARGV[6])
-- By expiry, since most subjects get the same one.
local lifetimes = {}
local shares, reply = ARGV[8], {stored[guards - 1] or '', clock}
at = 1
for index = 1, #KEYS - guards do
  local key, head = KEYS[guards + index], stored[guards + index]
  local keep_s, looking, must_promote, records
  keep_s, looking, must_promote, records, at = parse(SHARE, shares, at)
  local looks = ''
  if looking > 0 then looks, records = sub(records, 1, looking), sub(records, looking + 1) end
  if accepted[index] then records = records .. concat(accepted[index]) end
  local mark, last, expires = read_trailer(head)
  local now = last > clock and last or clock
  local journal = head or ''
  reply[2 + index] = journal

  if mark >= PROMOTED then
    if is_moving then return redis.error_reply('MOVING the subject is on its way to another node') end
    if refused[index] then looks = looks .. concat(refused[index]) end
    local subject = open_subject(key, now, expires, mark, clock, least_s, layouts)
    reply[2 + index] = serve_promoted(subject, records, looks) .. head
  elseif records ~= '' then
    local keep_ms = keep_s * 1000
    if head and (now - now % keep_ms > last or #journal + #records > JOURNAL_LIMIT) then
      journal = without_expired_blocks(journal, now)
    end
    local needed = (now - now % 1000) / 1000 + keep_s
    if needed > expires then expires = needed end
    if must_promote == 1 or #journal + #records > JOURNAL_LIMIT then
      if is_moving then return redis.error_reply('MOVING the subject is on its way to another node') end
      local subject = open_subject(key, now, expires, nil, clock, least_s, layouts)
      promote(subject, journal, records)
      save_subject(subject)
    else
      local lifetime = lifetimes[expires]
      if not lifetime then
        lifetime = decimal(lifetime_s(expires, clock, least_s))
        lifetimes[expires] = lifetime
      end
      call('SET', key, journal .. records .. pack(TRAILER, #records, now, expires), 'EX', lifetime)
    end
  end
end
reply[#reply + 1] = concat(verdicts)
return cmsgpack.pack(reply)
