-- The settings of the server itself, and not of a module that it has loaded.
SELECT lower(name) COLLATE "C" FROM pg_settings WHERE name !~ '\.'
UNION SELECT 'seed' -- which pg_settings hides
ORDER BY 1
