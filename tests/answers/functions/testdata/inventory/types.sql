-- Every built-in type but the arrays.
SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typname !~ '^_' ORDER BY 1
