-- SPDX-License-Identifier: BSD-3-Clause
-- What the rest of the schema shares. Times are milliseconds since the epoch, and a function's
-- `stand_in` takes the place of the clock unless it is null. store/schema.rs runs these files once.

-- One row. Every version keeps this table as it is, so that an older one can refuse a newer schema.
create table velocity_layout (version integer not null);

-- `now()` would be the start of the transaction, from before any wait for a lock.
create function clock(stand_in bigint) returns bigint language sql as $$
  select coalesce(stand_in, floor(date_part('epoch', clock_timestamp()) * 1000)::bigint)
$$;

-- Every write that a caller relies on starts with this, since a setting can change at any time.
create function require_durability() returns boolean language plpgsql as $$
begin
  if pg_is_in_recovery() or current_setting('transaction_read_only')::boolean then
    raise 'this server is a standby, or is read-only'
      using errcode = 'read_only_sql_transaction', hint = 'point `url` at the primary';
  elsif not current_setting('fsync')::boolean then
    raise 'fsync is off, so a crash could lose or corrupt acknowledged writes'
      using errcode = 'config_file_error', hint = 'set fsync = on';
  elsif current_setting('transaction_isolation') <> 'read committed' then
    raise 'transactions are %, so they would not see what they waited for',
      current_setting('transaction_isolation')
      using errcode = 'config_file_error', hint = format(
        'run: alter role %I set default_transaction_isolation = ''read committed''', current_user);
  elsif current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  return true;
end $$;
