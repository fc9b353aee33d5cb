-- The tables and views of the system's schemas.
SELECT (nspname || '.' || relname) COLLATE "C"
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname IN ('pg_catalog', 'information_schema') AND relkind IN ('r', 'v')
ORDER BY 1
