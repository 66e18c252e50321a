"""Keeps a database that has gone back in time from giving out the same `seq` twice.

Nothing inside a copy can tell that it is one, so every start of Postgres counts as a possible restore:
the first write to each space makes its `seq` jump ahead. A `seq` that the change log does not hold was
then given out in a past that has been undone, and its subscriber is told to reload. After an ordinary
restart the log holds them all, and nobody notices.
"""

from typing import LiteralString

THIS_START: LiteralString = "factbus.this_start()"
"""An expression whose value changes whenever Postgres starts, fails over or has a dump restored."""

# To the time in microseconds, which JavaScript can hold exactly. If the clock is behind, by a random
# amount. The jump is a change that is addressed to nobody, and that names the one before it.
JUMP: LiteralString = f"""
    WITH clock AS (SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint AS now),
    jump AS (
        SELECT seq AS origin, CASE WHEN now > seq THEN now ELSE seq + 1 + (random() * 1e11)::bigint END AS target
        FROM factbus.spaces, clock WHERE name = %(space)s),
    moved AS (
        UPDATE factbus.spaces
        SET start = {THIS_START}, seq = target, regrouped = target, skipped = skipped + target - origin - 1
        FROM jump WHERE name = %(space)s)
    INSERT INTO factbus.changes (space, seq, kind, recipients, erasure_keys, route, body)
    SELECT %(space)s, target, 'reload', '{{}}', '{{}}',
           json_build_object('seq', target, 'kind', 'reload', 'readers', '[]'::json, 'jumped_from', origin),
           json_build_object('seq', target, 'kind', 'reload')
    FROM jump"""
