-- Each level of a nested row doubles the quotes in its text, which is bounded.
SELECT ROW(ROW('"')), ARRAY[ROW('a'||chr(92)||'b')], length(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW('"'))))))))))))))))::text);
> ("("""""""")")|{"(\"a\\\\b\")"}|196638
> SELECT 1
CREATE TABLE t AS SELECT '"' AS s;
> SELECT 1
SELECT length(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(s))))))))))))))))))))))))))))))::text) FROM t;
> ERROR 54000: requested length too large A computed value may have 256 MiB, and those of one batch of rows 2 GiB.
SELECT ARRAY[ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(s))))))))))))))))))))))))))))))] FROM t;
> ERROR 54000: the text of a row or an array of rows may have at most 256 MiB
COPY (SELECT ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(ROW(s)))))))))))))))))))))))))))))) FROM t) TO STDOUT;
> ERROR 54000: the text of a row or an array of rows may have at most 256 MiB
