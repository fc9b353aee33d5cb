SELECT oprname, oprkind, oprleft, oprright, oprresult FROM pg_operator WHERE oprname = '-' AND oprright = 23 AND oprleft IN (0, 23, 1082) ORDER BY oprleft;
> -|l|0|23|23
> -|b|23|23|23
> -|b|1082|23|1082
> SELECT 3

-- Every type that a signature names is in pg_type.
SELECT t FROM (SELECT unnest(ARRAY[oprleft, oprright, oprresult]) FROM pg_operator UNION SELECT unnest(proargtypes) FROM pg_proc UNION SELECT prorettype FROM pg_proc) s (t) WHERE t <> 0 AND t NOT IN (SELECT oid FROM pg_type);
> SELECT 0
