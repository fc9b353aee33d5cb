package rewrite_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/plantest"
	"github.com/weirdb/weir/planner/internal/rewrite"
	"github.com/weirdb/weir/sql"
)

func rewritten(t *testing.T, text string) *logical.Query {
	t.Helper()
	q := plantest.Bind(t, text)
	if err := rewrite.Normalize(q); err != nil {
		t.Fatal(err)
	}
	rewrite.Inline(q)
	rewrite.Fold(q, nil)
	rewrite.PushFilters(q)
	rewrite.Simplify(q)
	rewrite.Prune(q, true)
	return q
}

func TestConditionsThatReachScans(t *testing.T) {
	for text, want := range map[string]string{
		"keyed x, bag y WHERE x.a = y.a AND x.b > 1 + 1 AND y.s = 'z'":                  "keyed: b > 2; bag: s = 'z'",
		"keyed x, bag y WHERE x.a = y.a AND y.a = 3":                                    "keyed: a = 3; bag: a = 3",
		"keyed x, bag y WHERE x.a = y.a AND 1 / x.b = 1":                                "",
		"keyed x LEFT JOIN bag y ON x.a = 1 AND y.a = 2 WHERE y.b IS NULL":              "bag: a = 2",
		"keyed x LEFT JOIN bag y ON x.a = y.a WHERE y.b = 2":                            "bag: b = 2",
		"keyed x FULL JOIN bag y ON x.a = y.a AND y.b = 2":                              "",
		"(SELECT a FROM bag WHERE a <> 0) x WHERE 1 / a = 1":                            "bag: a <> 0 AND (1 / a) = 1",
		"(SELECT a FROM bag LIMIT 3) x WHERE a = 1":                                     "",
		"(SELECT count(*) FROM bag) x WHERE $1::bool":                                   "",
		"(SELECT random() r FROM bag) x WHERE r > 0.5":                                  "",
		"bag GROUP BY a HAVING a > 0 AND count(*) > 1 AND 1 / a = 1":                    "bag: a > 0",
		"(SELECT a, b, sum(id) OVER (PARTITION BY a) FROM bag) x WHERE a = 1 AND b = 2": "bag: a = 1",
		"(SELECT a FROM keyed EXCEPT SELECT b FROM bag) x WHERE a > 0 AND 1 / a = 1":    "keyed: a > 0; bag: b > 0",
	} {
		q := rewritten(t, "SELECT 1 FROM "+text)
		var got []string
		for _, f := range plantest.All[*logical.Filter](q) {
			if scan, ok := f.Input.(*logical.Scan); ok {
				got = append(got, scan.Object.Name+": "+plantest.Format(q, f.Conds...))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\n got %s\nwant %s", text, strings.Join(got, "; "), want)
		}
	}
}

func TestUnreadWorkIsDropped(t *testing.T) {
	q := rewritten(t, `SELECT a FROM (
		SELECT x.a, 1 / x.b, rank() OVER (ORDER BY x.a), (SELECT b FROM bag), x.a IN (SELECT a FROM bag), y.s
		FROM bag x LEFT JOIN keyed y ON y.id = x.a) s`)
	if _, ok := q.Root.(*logical.Scan); !ok {
		t.Errorf("the root is a %T", q.Root)
	}
}

func TestExponentialCopyingIsRefused(t *testing.T) {
	text := "WITH c0 AS (SELECT b.* FROM bag b WHERE b.a = k.a)"
	for i := range 40 {
		text += fmt.Sprintf(", c%d AS (SELECT * FROM c%d UNION ALL SELECT * FROM c%[2]d)", i+1, i)
	}
	err := rewrite.Normalize(plantest.Bind(t, "SELECT ("+text+" SELECT max(a) FROM c40) FROM keyed k"))
	if e, ok := errors.AsType[*sql.Error](err); !ok || e.Code != sql.StatementTooComplex {
		t.Errorf("got %v", err)
	}
}
