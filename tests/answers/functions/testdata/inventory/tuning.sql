-- The settings by which a user tunes the planner, the use of resources, vacuum and the gathering of statistics.
SELECT concat_ws(E'\t', name, vartype, coalesce(unit, ''), coalesce(min_val, ''), coalesce(max_val, ''),
    coalesce(array_to_string(enumvals, ','), ''), boot_val)
FROM pg_settings
WHERE unit IS DISTINCT FROM 'ms' AND (
    context = 'user' AND (category ~ '^(Query Tuning|Resource Usage)' OR name ~ '^(jit_|debug_parallel_query)')
    OR context IN ('user', 'superuser') AND name ~ '^(track_(?!activities)|vacuum_|commit_|compute_query_id|stats_fetch_|gin_pending_|max_stack_depth|wal_skip_)')
ORDER BY name COLLATE "C"
