-- SPDX-License-Identifier: BSD-3-Clause
-- Payloads: a row for each, and a row for each of its chunks. Deleting takes the payload's row
-- first, which ends reads and writes at once, and then the chunks, a slice at a time.

create table blobs (
  name text collate "C" primary key,
  is_finished boolean not null default false
);

create table chunks (
  name text collate "C",
  index integer,
  bytes bytea not null,
  primary key (name, index)
);

-- Uncompressed, so that part of a chunk can be read without the rest.
alter table chunks alter bytes set storage external;

create function begin_upload(blob text) returns void language plpgsql :pinned as $$
begin
  perform require_durability();
  insert into blobs (name) values (blob) on conflict do nothing;
end $$;

create function write_chunk(blob text, place integer, chunk bytea, out is_stored boolean)
language plpgsql :pinned as $$
begin
  perform require_durability();
  -- The lock makes a delete wait for this chunk, and so see it.
  perform from blobs where name = blob for key share;
  is_stored := found;
  if is_stored then
    insert into chunks values (blob, place, chunk) on conflict do nothing;
  end if;
end $$;

-- The count finds chunks that a failover or a restore lost in the middle of the upload.
create function finish_upload(blob text, expected integer, out is_stored boolean)
language plpgsql :pinned as $$
begin
  perform require_durability();
  update blobs set is_finished = true
  where name = blob and (select count(*) from chunks where name = blob) = expected;
  is_stored := found;
end $$;

-- `wanted` bytes from `skipped` bytes into the chunk at `place`. They may run on into the next one.
create function read_payload(
  blob text, place integer, skipped integer, wanted integer, chunk_bytes integer,
  out first bytea, out rest bytea
) language plpgsql stable :pinned as $$
begin
  if exists (select from blobs where name = blob and is_finished) then
    select substr(bytes, skipped + 1, wanted) into first
    from chunks where name = blob and index = place;
    select substr(bytes, 1, skipped + wanted - chunk_bytes) into rest
    from chunks where name = blob and index = place + 1 and skipped + wanted > chunk_bytes;
  end if;
end $$;

create function delete_payload(blob text, most integer, out has_more boolean)
language plpgsql :pinned as $$
begin
  perform require_durability();
  -- Two deletes of one payload could otherwise each hold a chunk that the other wants.
  perform pg_advisory_xact_lock('blobs'::regclass::oid::integer, hashtext(blob));
  delete from blobs where name = blob;
  delete from chunks
  where ctid = any (array(select ctid from chunks where name = blob order by index limit most));
  has_more := exists (select from chunks where name = blob);
end $$;
