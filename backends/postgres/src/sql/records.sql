-- SPDX-License-Identifier: BSD-3-Clause
-- Records: a row for each item. A partition's writers take turns on an advisory lock, which unlike
-- a row lock also covers the keys that are absent.

create table records (
  partition text collate "C",
  key text collate "C",
  revision bigint not null,
  expires_at bigint,
  value bytea not null,
  primary key (partition, key)
) with (fillfactor = 70);

create index records_by_expiry on records (expires_at) where expires_at is not null;

-- The items, expired or not, that exist among pairs of a partition and a key. `places` says which.
create function get_records(
  partitions text[], wanted text[], stand_in bigint,
  out now bigint, out places bigint[],
  out keys text[], out revisions bigint[], out expiries bigint[], out contents bytea[]
) language plpgsql stable :pinned as $$
begin
  select array_agg(w.place), array_agg(r.key), array_agg(r.revision), array_agg(r.expires_at),
         array_agg(r.value)
  into places, keys, revisions, expiries, contents
  from unnest(partitions, wanted) with ordinality w(partition, key, place),
    -- The limit leaves one plan. That of a join, made while the table was small, would scan it.
    lateral (select * from records where partition = w.partition and key = w.key limit 1) r;
  now := clock(stand_in);
end $$;

-- A span's first items, expired or not, up to the first that passes `most` items or `most_bytes`.
create function scan_records(
  scanned text, above text, below text, descending boolean, most integer, most_bytes integer,
  stand_in bigint,
  out now bigint, out keys text[], out revisions bigint[], out expiries bigint[], out contents bytea[]
) language plpgsql stable :pinned as $$
declare
  items refcursor;
  item records;
  bytes integer := 0;
begin
  if descending then
    open items for select * from records
      where partition = scanned and key > above and key < below order by key desc;
  else
    open items for select * from records
      where partition = scanned and key > above and key < below order by key;
  end if;
  for place in 1 .. most + 1 loop
    fetch items into item;
    exit when not found;
    keys[place] := item.key;
    revisions[place] := item.revision;
    expiries[place] := item.expires_at;
    contents[place] := item.value;
    bytes := bytes + length(item.value);
    exit when bytes > most_bytes;
  end loop;
  close items;
  now := clock(stand_in);
end $$;

-- Decides commits in order. The first three arrays have an element for each commit, whose writes
-- end at its `ends`; the others have one for each write. A write that `checks` needs the revision
-- `expected`, or no item if that is null. Null contents delete.
create function commit_records(
  partitions text[], deadlines bigint[], ends integer[],
  keys text[], checks boolean[], expected bigint[],
  revisions bigint[], expiries bigint[], contents bytea[], stand_in bigint,
  out verdicts text[]
) language plpgsql :pinned as $$
declare
  now bigint;
  held bigint;
  first integer;
begin
  perform require_durability();
  perform pg_advisory_xact_lock('records'::regclass::oid::integer, turn)
  from (select distinct hashtext(name) as turn from unnest(partitions) name order by turn) turns;

  <<commits>>
  for c in 1 .. cardinality(partitions) loop
    now := clock(stand_in);
    first := coalesce(ends[c - 1], 0) + 1;
    for w in first .. ends[c] loop
      continue when not checks[w];
      select revision into held from records
      where partition = partitions[c] and key = keys[w] and coalesce(now < expires_at, true);
      if held is distinct from expected[w] then
        verdicts[c] := 'conflict';
        continue commits;
      end if;
    end loop;
    verdicts[c] := case when now >= deadlines[c] then 'late' else 'committed' end;
    continue when verdicts[c] = 'late';

    for w in first .. ends[c] loop
      if contents[w] is null then
        delete from records where partition = partitions[c] and key = keys[w];
      else
        insert into records values (partitions[c], keys[w], revisions[w], expiries[w], contents[w])
        on conflict (partition, key) do update
        set revision = excluded.revision, expires_at = excluded.expires_at, value = excluded.value;
      end if;
    end loop;
  end loop;
end $$;

-- It waits for no lock, so it can be part of no deadlock.
create function sweep_records(most integer, stand_in bigint, out has_more boolean)
language plpgsql :pinned as $$
declare
  now bigint := clock(stand_in);
  erased integer;
begin
  delete from records where ctid = any (array(
    select ctid from records where expires_at <= now order by expires_at
    limit most for update skip locked));
  get diagnostics erased = row_count;
  has_more := erased = most;
end $$;
