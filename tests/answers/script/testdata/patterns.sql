-- The part before the first #" takes as little as it can.
SELECT substring('order 1234 sent' SIMILAR '%#"[0-9]+#"%' ESCAPE '#'), substring('order 1234 sent' FROM '%#"[0-9]+#"%' FOR '#')
----
1234|1234

SELECT substring('007abc' SIMILAR '0*#"%#"' ESCAPE '#')
----
007abc

-- Back references to groups that match nothing.
SELECT 'z' ~ '(y?)*\1', 'z' ~ '$(y?)|^\1', 'zz' ~ '$(y?)|^\1', 'z' ~ '(y)*\1'
----
t|f|t|f

-- An earlier part chooses first, by its own preference.
SELECT regexp_match('z', '(a?)*'), regexp_match('abcd', '(a|ab)(c|bcd)(d*)'), regexp_match('abc01234xyz', '(?:(.*?)(\d+)(.*)){1,1}')
----
{""}|{ab,c,d}|{abc,01234,xyz}

SELECT regexp_replace('aaab', '(a*?)(a*)b', '\1-\2'), regexp_substr('ab,cd,', '(.*?,)*$', 1, 1, '', 1)
----
-aaa|cd,
