-- Every function and operator that SQL can call, those of pgcrypto included.
WITH callable AS MATERIALIZED (
    SELECT p.*, (SELECT typname FROM pg_type WHERE oid = prorettype) AS result, array_to_string(ARRAY(
        SELECT concat(nullif(proargnames[n], '') || ' ', typname, CASE WHEN provariadic <> 0 AND n = pronargs THEN '...' END)
        FROM unnest(proargtypes::oid[]) WITH ORDINALITY AS a (type, n)
        JOIN pg_type t ON t.oid = CASE WHEN provariadic <> 0 AND n = pronargs THEN provariadic ELSE type END
        ORDER BY n), ',') AS parameters
    FROM pg_proc p
    WHERE 'internal'::regtype <> ALL (proargtypes::oid[]) AND pronamespace <> 'information_schema'::regnamespace
), twins AS MATERIALIZED (
    SELECT p.oid, q.oid AS twin, q.proname AS name
    FROM callable p JOIN callable q USING (prolang, prosrc, proargtypes)
    WHERE p.oid = q.oid OR prolang = (SELECT oid FROM pg_language WHERE lanname = 'internal') AND p.prokind = 'f'
), meanings (oid, rank, meaning) AS (
    SELECT t.oid, 1, 'operator ' || min(oprname) FROM twins t JOIN pg_operator ON oprcode = twin GROUP BY 1
    UNION SELECT oid, 2, 'cast' FROM callable WHERE pronargs = 1 AND oid IN (SELECT castfunc FROM pg_cast)
    UNION SELECT typsend, 3, 'send' FROM pg_type
    -- The comparisons of patterns and of images do not order as "<" does.
    UNION SELECT amproc, 4, 'compare' FROM pg_amproc JOIN pg_opfamily f ON f.oid = amprocfamily
        WHERE amprocnum = 1 AND opfmethod = (SELECT oid FROM pg_am WHERE amname = 'btree') AND opfname !~ 'pattern|image'
    UNION SELECT aggtransfn, 5, proname FROM pg_aggregate JOIN pg_proc ON oid = aggfnoid WHERE proname IN ('min', 'max')
    UNION SELECT oid, 6, 'function ' || string_agg(name, ' ' ORDER BY name) FROM twins WHERE twin <> oid GROUP BY 1
)
SELECT line FROM (
    SELECT concat_ws(E'\t', proname, parameters, pronargdefaults, result,
        CASE WHEN pronamespace <> 'pg_catalog'::regnamespace THEN 'extension' ELSE coalesce(meaning, '-') END)
    FROM callable LEFT JOIN (SELECT DISTINCT ON (oid) * FROM meanings ORDER BY oid, rank) m USING (oid)
    UNION ALL
    SELECT concat_ws(E'\t', oprname, concat_ws(',', l.typname, r.typname), 0, t.typname, '-')
    FROM pg_operator LEFT JOIN pg_type l ON l.oid = oprleft JOIN pg_type r ON r.oid = oprright JOIN pg_type t ON t.oid = oprresult
) lines (line)
ORDER BY line COLLATE "C"
