-- SPDX-License-Identifier: BSD-3-Clause
-- Counts. The component does the arithmetic; these functions only fetch and store rows by key.
--
-- An entry is the head of one subject's cells, or one idempotency claim; entries/key.rs has the
-- keys. A long history goes on in pages, which change only together with their head.
--
-- No deadlock can arise, since every writer goes in one order: the namespaces' locks, then the
-- entries that it inserts, by key, then the entries that it locks or changes, by key.

create table entries (
  key bytea primary key,
  -- When a sweep should next look. Events seldom change it, so their updates touch no index.
  due bigint not null,
  value bytea not null
) with (fillfactor = 70, toast_tuple_target = 8160);

create index entries_by_due on entries (due);

create table pages (
  key bytea primary key,
  value bytea not null
) with (fillfactor = 70, toast_tuple_target = 8160);

-- Values are mostly hashes, which do not compress.
alter table entries alter value set storage external;
alter table pages alter value set storage external;

-- An outcome is `done`, `stale` if a catalog has changed, or `conflict` if an entry has.
-- A row's place and its writer make up its version.
create type fetched as (
  outcome text, now bigint,
  keys bytea[], places tid[], writers xid[], dues bigint[], contents bytea[],
  page_keys bytea[], page_contents bytea[]
);

-- Those of the entries and pages that exist. Being stable, it reads them all from one snapshot.
create function fetch_entries(
  names text[], stamps text[], wanted bytea[], wanted_pages bytea[], stand_in bigint, out f fetched
) language plpgsql stable :pinned as $$
begin
  select case when are_current(names, stamps) then 'done' else 'stale' end, clock(stand_in),
         array_agg(key), array_agg(ctid), array_agg(xmin), array_agg(due), array_agg(value)
  into f.outcome, f.now, f.keys, f.places, f.writers, f.dues, f.contents
  from entries where key = any (wanted);
  if cardinality(wanted_pages) > 0 then
    select array_agg(key), array_agg(value) into f.page_keys, f.page_contents
    from pages where key = any (wanted_pages);
  end if;
end $$;

-- The same under locks. An absent entry is inserted empty, so that there is a row to lock.
create function lock_entries(
  names text[], stamps text[], wanted bytea[], wanted_pages bytea[], stand_in bigint, out f fetched
) language plpgsql :pinned as $$
declare
  locked integer;
begin
  perform share_names(names);
  -- The rows of a purged namespace are erased in no order, so they must not be locked.
  if not are_current(names, stamps) then
    f.outcome := 'stale';
    return;
  end if;
  insert into entries select unnest(wanted), 0, '' on conflict do nothing;
  perform from entries where key = any (wanted) order by key for update;
  get diagnostics locked = row_count;
  if locked = cardinality(wanted) then
    f := fetch_entries(names, stamps, wanted, wanted_pages, stand_in);
  else
    f.outcome := 'conflict';
  end if;
end $$;

-- Inserts the new entries, replaces the others if each is still the version that was fetched, and
-- writes their pages. Keys come in order, and null contents delete. A conflict is raised.
create function store_entries(
  names text[], stamps text[], new_keys bytea[], new_dues bigint[], new_contents bytea[],
  keys bytea[], places tid[], writers xid[], dues bigint[], contents bytea[],
  page_keys bytea[], page_contents bytea[], freed_pages bytea[], out outcome text
) language plpgsql :pinned as $$
declare
  deleted integer := 0;
  updated integer;
begin
  perform require_durability();
  perform share_names(names);
  if not are_current(names, stamps) then
    outcome := 'stale';
    return;
  end if;
  if cardinality(new_keys) > 0 then
    insert into entries select unnest(new_keys), unnest(new_dues), unnest(new_contents);
  end if;

  -- `is not distinct from` can use no index, which leaves one plan: each place in turn.
  if array_position(contents, null) is not null then
    perform from entries where key = any (keys) order by key for update;
    delete from entries e
    using (select unnest(keys), unnest(places), unnest(writers), unnest(contents))
      u(key, place, writer, value)
    where e.ctid = u.place and e.xmin = u.writer and e.key is not distinct from u.key
      and u.value is null;
    get diagnostics deleted = row_count;
  end if;
  update entries e set due = u.due, value = u.value
  from (select unnest(keys), unnest(places), unnest(writers), unnest(dues), unnest(contents))
    u(key, place, writer, due, value)
  where e.ctid = u.place and e.xmin = u.writer and e.key is not distinct from u.key
    and u.value is not null;
  get diagnostics updated = row_count;
  if deleted + updated < cardinality(keys) then
    raise serialization_failure;
  end if;

  -- A damaged head cannot name its pages. Their numbers begin with a 0 byte, as no tag does.
  if deleted > 0 then
    delete from pages p using (select unnest(keys), unnest(contents)) u(key, value)
    where u.value is null and p.key > u.key || '\x00'::bytea and p.key < u.key || '\x01'::bytea;
  end if;
  if cardinality(page_keys) > 0 then
    insert into pages select unnest(page_keys), unnest(page_contents)
    on conflict (key) do update set value = excluded.value;
  end if;
  if cardinality(freed_pages) > 0 then
    delete from pages where key = any (freed_pages);
  end if;
  outcome := 'done';
end $$;

-- The same for a writer without locks, to whom a conflict is no error. A writer with locks must not
-- use it: changing a locked row in a subtransaction would cost a multixact.
create function try_store_entries(
  text[], text[], bytea[], bigint[], bytea[], bytea[], tid[], xid[], bigint[], bytea[],
  bytea[], bytea[], bytea[], out outcome text
) language plpgsql set search_path from current as $$
begin
  outcome := store_entries($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13);
exception when unique_violation or serialization_failure then
  outcome := 'conflict';
end $$;

-- The first keys from `first` on and before `beyond`, in order.
create function list_entries(first bytea, beyond bytea, most integer, out keys bytea[])
language plpgsql stable :pinned as $$
begin
  keys := array(select key from entries where key >= first and key < beyond order by key limit most);
end $$;

-- The keys that have been due the longest, and the names of their namespaces.
create function list_due_entries(most integer, stand_in bigint, out keys bytea[], out names text[])
language plpgsql stable :pinned as $$
declare
  now bigint := clock(stand_in);
begin
  keys := array(select key from entries where due <= now order by due limit most);
  names := array(select name from live_namespaces
                 where int4send(id) = any (array(select substr(unnest(keys), 1, 4))));
end $$;
