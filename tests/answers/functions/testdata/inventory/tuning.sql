-- The settings by which a user tunes the planner and the use of resources.
SELECT concat_ws(E'\t', name, vartype, coalesce(unit, ''), coalesce(min_val, ''), coalesce(max_val, ''),
    coalesce(array_to_string(enumvals, ','), ''), boot_val)
FROM pg_settings
WHERE context = 'user' AND unit IS DISTINCT FROM 'ms' AND (category ~ '^(Query Tuning|Resource Usage)' OR name ~ '^(jit_|debug_parallel_query)')
ORDER BY name COLLATE "C"
