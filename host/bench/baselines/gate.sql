-- SPDX-License-Identifier: BSD-3-Clause
-- The least that a gate could keep: one row for each resource, changed at a write's begin and end.
create table resources (id int primary key, token bigint, active bigint) with (fillfactor = 70);
insert into resources select id, 0, 0 from generate_series(1, 1000) id;
