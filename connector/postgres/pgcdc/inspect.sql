-- One row for each of the tables with the schemas $1 and the names $2 that exists, with how the publication $3 stands to it.
-- $4 is the comment that the publication has if the source has made it.
-- It reads only the catalogs. The functions that would be shorter lock the tables, and so would wait behind an ALTER TABLE.
SELECT wanted.place::int, jsonb_build_object(
    'asOf', (pg_current_wal_flush_lsn() - '0/0')::bigint,
    'oid', c.oid::bigint,
    'kind', c.relkind,
    'identity', c.relreplident,
    'lastNumber', c.relnatts,
    'guarded', row_security_active(c.oid),
    'leaves', leaves.list,
    'columns', columns.list,
    'key', key.list,
    'keyOID', key.oid::bigint,
    'publication', publication.membership
)
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY wanted (schema, name, place)
JOIN pg_namespace n ON n.nspname = wanted.schema
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name
CROSS JOIN LATERAL (
    WITH RECURSIVE tree (oid, kind, links) AS (
        SELECT c.oid, c.relkind, ''
        UNION ALL
        SELECT child.oid, child.relkind, tree.links || '/' || pg_inherits.xmin::text
        FROM tree JOIN pg_inherits ON inhparent = tree.oid AND NOT inhdetachpending JOIN pg_class child ON child.oid = inhrelid
        WHERE tree.kind = 'p'
    )
    SELECT ARRAY(SELECT DISTINCT attname FROM tree JOIN pg_attribute ON attrelid = tree.oid WHERE atthasmissing) AS prefilled, jsonb_agg(jsonb_build_object(
        'oid', oid::bigint,
        'file', relfilenode::bigint,
        'logged', relkind = 'r' AND relpersistence = 'p',
        'links', links,
        'identity', relreplident,
        'indexed', CASE WHEN relreplident = 'i' THEN (
            SELECT jsonb_agg(attname) FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0 : indnkeyatts - 1])
            WHERE indrelid = pg_class.oid AND indisreplident
        ) END
    ) ORDER BY oid) AS list
    FROM tree JOIN pg_class USING (oid)
    WHERE relkind <> 'p'
) leaves
CROSS JOIN LATERAL (
    SELECT jsonb_agg(jsonb_build_object(
        'name', a.attname,
        'number', a.attnum,
        'version', a.xmin::text,
        'native', format_type(a.atttypid, a.atttypmod),
        'type', base.oid::bigint,
        'modifier', base.modifier,
        'enum', base.kind = 'e',
        'generated', a.attgenerated <> '',
        'readable', has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT'),
        'prefilled', a.attname = ANY (leaves.prefilled),
        'labels', nested.labels,
        'attributes', nested.attributes
    ) ORDER BY a.attnum) AS list
    FROM pg_attribute a
    CROSS JOIN LATERAL (
        WITH RECURSIVE domains (oid, modifier) AS (
            SELECT a.atttypid, a.atttypmod
            UNION ALL
            SELECT typbasetype, typtypmod FROM domains JOIN pg_type USING (oid) WHERE typtype = 'd'
        )
        SELECT oid, modifier, typtype AS kind FROM domains JOIN pg_type USING (oid) WHERE typtype <> 'd'
    ) base
    LEFT JOIN LATERAL (
        -- The types that a value is made of, at any depth. Those below 16384 come with PostgreSQL, and are never altered.
        WITH RECURSIVE parts (oid) AS (
            SELECT base.oid
            UNION
            SELECT unnest(ARRAY[typbasetype, typelem]
                || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
                || ARRAY(SELECT rngsubtype FROM pg_range WHERE parts.oid IN (rngtypid, rngmultitypid)))
            FROM parts JOIN pg_type USING (oid)
            WHERE parts.oid >= 16384
        )
        SELECT
            (SELECT jsonb_object_agg(pg_enum.oid, enumlabel) FROM pg_enum WHERE enumtypid = ANY (ARRAY(TABLE parts))) AS labels,
            (SELECT jsonb_object_agg(attrelid || '.' || attnum, atttypid::bigint)
                FROM pg_type JOIN pg_attribute ON attrelid = typrelid AND attnum > 0
                WHERE pg_type.oid = ANY (ARRAY(TABLE parts))) AS attributes
        WHERE base.oid >= 16384
    ) nested ON true
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
) columns
CROSS JOIN LATERAL (
    SELECT jsonb_agg(attname ORDER BY part.place) AS list, max(coalesce(k.oid, indexrelid)) AS oid
    FROM pg_index
    LEFT JOIN pg_constraint k ON conrelid = c.oid AND conindid = indexrelid AND contype IN ('p', 'u')
    CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY part (number, place)
    JOIN pg_attribute ON attrelid = c.oid AND attnum = part.number
    WHERE indrelid = c.oid AND indisvalid AND indimmediate AND part.place <= indnkeyatts
        AND CASE WHEN c.relreplident = 'i' THEN indisreplident ELSE indisprimary END
) key
LEFT JOIN LATERAL (
    WITH RECURSIVE line (oid, schema, is_partition) AS (
        SELECT c.oid, c.relnamespace, c.relispartition
        UNION ALL
        SELECT parent.oid, parent.relnamespace, parent.relispartition
        FROM line JOIN pg_inherits ON inhrelid = line.oid JOIN pg_class parent ON parent.oid = inhparent
        WHERE line.is_partition
    )
    SELECT jsonb_build_object(
        'stamp', concat_ws(' ', p.xmin::text, max(r.oid), max(s.oid)),
        'owned', obj_description(p.oid, 'pg_publication') IS NOT DISTINCT FROM $4::text,
        'complete', p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate,
        'viaRoot', p.pubviaroot,
        'covered', bool_or(line.oid = c.oid AND (p.puballtables OR r.oid IS NOT NULL OR s.oid IS NOT NULL)),
        'ancestorCovered', bool_or(line.oid <> c.oid AND (p.puballtables OR r.oid IS NOT NULL OR s.oid IS NOT NULL)),
        'listed', bool_or(r.oid IS NOT NULL),
        'filtered', bool_or(r.prqual IS NOT NULL OR r.prattrs IS NOT NULL)
    ) AS membership
    FROM pg_publication p
    CROSS JOIN line
    LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = line.oid
    LEFT JOIN pg_publication_namespace s ON s.pnpubid = p.oid AND s.pnnspid = line.schema
    WHERE p.pubname = $3
    GROUP BY p.oid, p.xmin::text
) publication ON true
