-- SPDX-License-Identifier: BSD-3-Clause
-- Notices lost writes. A witness is (time of the latest loss in µs, lineage). A server has one; a
-- cluster has one for each slot, which moves with the slot's data.
--
-- A flush removes it. A restart, restore or failover changes the server's lineage, and leaves a
-- witness of one that no primary has any more. A slot that moved has that of another primary.
--
-- ARGV  1 this server's lineage   2 every primary's, joined   3 µs for which a loss may go on
--       4... the witnesses' keys, which on a cluster are in many slots and so cannot be declared
-- Reply the time of the latest loss, and how many witnesses were not up to date

local time = redis.call('TIME')
local loss, latest, renewed = time[1] * 1000000 + time[2] + ARGV[3], 0, 0
for index = 4, #ARGV do
  local witness = redis.pcall('GET', ARGV[index])
  -- An error means that the slot is moving; its next owner will see to it.
  if type(witness) ~= 'table' then
    local lineage, lost_at = witness and string.sub(witness, 9), loss
    if lineage and string.find(ARGV[2], ' ' .. lineage .. ' ', 1, true) then
      lost_at = struct.unpack('<i8', witness)
    end
    if lineage ~= ARGV[1] then
      redis.call('SET', ARGV[index], struct.pack('<i8', lost_at) .. ARGV[1])
      renewed = renewed + 1
    end
    latest = math.max(latest, lost_at)
  end
end
return {latest, renewed}
