-- SPDX-License-Identifier: BSD-3-Clause
-- How much of the schema $1 exists. It reads the catalog's tables, since a cached lookup by name
-- may not show what another replica created while this one waited.
select exists (select from pg_catalog.pg_namespace where nspname = $1) as has_schema,
       exists (select from pg_catalog.pg_tables
               where schemaname = $1 and tablename = 'velocity_layout') as has_layout
