-- SPDX-License-Identifier: BSD-3-Clause
-- Turns records into writes to a promoted subject's children.

-- Sorts records by cell into `work`, a list of cells with a `by_id` map and a `claims` list.
-- With no `time`, the cells are only noted, to be read.
local function gather(subject, work, records, time)
  local at = 1
  while at <= #records do
    local after, kind, series, per, low, middle, high = read_record(records, at)
    local layout = kind ~= CLAIM and subject.layouts(series)
    if layout then
      local id = per == '' and series or series .. per
      local cell = work.by_id[id]
      if not cell then
        cell = {id = id, layout = layout, name = cell_name(layout, per), times = {}, values = {}}
        work[#work + 1], work.by_id[id] = cell, cell
      end
      if time and kind ~= LOOK then
        local count = #cell.times + 1
        cell.times[count], cell.values[count] = time, kind == MEMBER and low or {low, middle, high}
      end
    elseif kind == CLAIM and time then
      work.claims[#work.claims + 1] = {time = time, record = sub(records, at, after - 1)}
    end
    at = after
  end
end

local function new_work()
  return {by_id = {}, claims = {}}
end

local function carry_out(subject, work, report)
  for _, cell in ipairs(work) do
    if report then report[#report + 1] = cell.id end
    local serve = cell.layout.distinct and serve_members or serve_totals
    serve(subject, cell, report)
  end
  store_claims(subject, work.claims)
end

-- Moves a journal, and then the new `records`, into children. The caller saves the subject.
local function promote(subject, journal, records)
  local work = new_work()
  for _, block in ipairs(read_blocks(journal)) do gather(subject, work, block.records, block.time) end
  gather(subject, work, records, subject.now)
  subject.mark = PROMOTED
  carry_out(subject, work, nil)
end

-- Writes `records`, and reports what their cells, and those of `looks`, held before.
local function serve_promoted(subject, records, looks)
  local work, report = new_work(), {}
  gather(subject, work, records, subject.now)
  gather(subject, work, looks, nil)
  carry_out(subject, work, report)
  if records ~= '' then save_subject(subject) end
  return cmsgpack.pack(report)
end
