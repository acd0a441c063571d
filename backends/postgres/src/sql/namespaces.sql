-- SPDX-License-Identifier: BSD-3-Clause
-- Namespaces: a row for each, with its catalog. The id begins the keys of all that it has counted.
--
-- Writers of counts share an advisory lock on the name, and check under it that the catalog is
-- still the one that they counted by. Whoever changes the catalog holds that lock alone and reads
-- the clock after it, so no event from a window's mark on was counted without that window.

create table namespaces (
  id integer generated always as identity primary key,
  name text collate "C" not null,
  catalog bytea not null,
  -- `origin()` when the catalog was written. Any other value means that writes may have been lost.
  origin text not null,
  -- Nothing reads a purged namespace, and its name is free, while its rows are being erased.
  is_purged boolean not null default false
);

create unique index namespaces_by_name on namespaces (name) where not is_purged;

-- A stamp changes with the row, and on any other server, so a cached catalog needs no more checks.
create view live_namespaces as
select id, name, catalog, origin,
       concat_ws('/', tableoid, id, xmin, date_part('epoch', pg_postmaster_start_time())) as stamp
from namespaces where not is_purged;

-- Changes with the cluster, with the timeline at a failover or a recovery to a point in time, and
-- with the table when a dump is restored.
create function origin() returns text language sql as $$
  select concat_ws('/', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8),
                   'namespaces'::regclass::oid)
  from pg_control_system()
$$;

create function lock_name(namespace text) returns void language sql as $$
  select pg_advisory_xact_lock('namespaces'::regclass::oid::integer, hashtext(namespace))
$$;

create function share_names(names text[]) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared('namespaces'::regclass::oid::integer, turn)
  from (select hashtext(unnest(names)) as turn order by turn) turns;
end $$;

create function are_current(names text[], stamps text[]) returns boolean
language plpgsql stable as $$
begin
  for n in 1 .. cardinality(names) loop
    perform from live_namespaces where name = names[n] and stamp = stamps[n];
    if not found then
      return false;
    end if;
  end loop;
  return true;
end $$;

-- All but `now` are null if there is no such namespace.
create function get_namespace(
  namespace text, is_locking boolean, stand_in bigint,
  out now bigint, out id integer, out stamp text, out catalog bytea, out has_moved boolean
) language plpgsql :pinned as $$
begin
  if is_locking then
    perform lock_name(namespace);
  end if;
  select n.id, n.stamp, n.catalog, n.origin <> origin() into id, stamp, catalog, has_moved
  from live_namespaces n where n.name = namespace;
  now := clock(stand_in);
end $$;

-- The caller holds the name's lock.
create function put_namespace(namespace text, edited bytea, out id integer, out stamp text)
language plpgsql :pinned as $$
begin
  perform require_durability();
  update live_namespaces set catalog = edited, origin = origin() where name = namespace;
  if not found then
    insert into namespaces (name, catalog, origin) values (namespace, edited, origin());
  end if;
  select n.id, n.stamp into id, stamp from live_namespaces n where n.name = namespace;
end $$;

-- Erases a slice of a purged namespace of this name, or of any if that is null. `is_first` purges
-- the live one first.
create function erase_namespace(
  namespace text, is_first boolean, most integer, out erased bigint, out has_more boolean
) language plpgsql :pinned as $$
declare
  purged integer;
  first bytea;
  beyond bytea;
  erased_pages bigint;
begin
  perform require_durability();
  if is_first then
    perform lock_name(namespace);
    update namespaces set is_purged = true where name = namespace and not is_purged;
  end if;
  select id into purged from namespaces
  where is_purged and name = coalesce(namespace, name) order by id limit 1 for update;
  erased := 0;
  has_more := found;
  if not found then
    return;
  end if;

  first := int4send(purged);
  beyond := int4send(purged + 1);
  delete from entries where ctid = any (array(
    select ctid from entries where key > first and key < beyond order by key limit most));
  get diagnostics erased = row_count;
  delete from pages where ctid = any (array(
    select ctid from pages where key > first and key < beyond order by key limit most));
  get diagnostics erased_pages = row_count;
  erased := erased + erased_pages;
  if erased = 0 then
    delete from namespaces where id = purged;
    erased := 1;
  end if;
end $$;
