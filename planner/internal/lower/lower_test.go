package lower_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/planner/internal/optimize"
	"github.com/weirdb/weir/planner/internal/plantest"
	"github.com/weirdb/weir/sql/function"
)

func explained(t *testing.T, text string, maintained bool) ([]string, error) {
	t.Helper()
	r, err := optimize.Plan(plantest.Bind(t, text), optimize.Options{Maintained: maintained, Env: &function.Env{}})
	if err != nil {
		return nil, err
	}
	return r.Explain(), nil
}

func checkLines(t *testing.T, maintained bool, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		lines, err := explained(t, text, maintained)
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(line, want) }) {
			t.Errorf("%s: %v\n%s\nwant a line that ends in %s", text, err, strings.Join(lines, "\n"), want)
		}
	}
}

func TestKeyRanges(t *testing.T) {
	checkLines(t, false, map[string]string{
		"SELECT a FROM keyed WHERE id = $1":                  "by key id = $1",
		"SELECT a FROM keyed WHERE $1 < id AND id <= $2":     "by key $1 < id <= $2",
		"SELECT a FROM keyed WHERE id = 1 OR id = 2":         "by key id = 1 or id = 2",
		"SELECT a FROM keyed WHERE id = 5000000000":          "by key id = 5000000000",
		"SELECT a FROM keyed WHERE id = 1 OR a = 2":          "Scan keyed (id, a)",
		"SELECT a FROM keyed WHERE id = ANY ($1)":            "seeking id = unnest($1)",
		"SELECT a FROM keyed WHERE id = 1.5":                 "Scan keyed (id, a)",
		"SELECT a FROM keyed WHERE id = (random() * 9)::int": "Scan keyed (id, a)",
	})
}

func TestConditionsOnTheCurrentTime(t *testing.T) {
	checkLines(t, true, map[string]string{
		"SELECT a FROM bag WHERE at > now() - INTERVAL '1 hour'":      "now() < at + '01:00:00'::interval",
		"SELECT a FROM bag WHERE at <= current_timestamp":             "at <= now()",
		"SELECT a FROM bag WHERE now() BETWEEN at AND at + '1 month'": "at <= now() <= at + '1 mon'::interval",
	})
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT random() FROM bag":                                "its result can change",
		"SELECT now() FROM bag":                                   "bound of a comparison",
		"SELECT a FROM bag WHERE at > now() OR at < now()":        "bound of a comparison",
		"SELECT a FROM bag WHERE at > now() - INTERVAL '1 month'": "bound of a comparison",
		"SELECT a FROM bag LIMIT -1":                              "must not be negative",
		"SELECT 1 FROM bag x ASOF JOIN bag y ON x.a = y.a":        "exactly one inequality",
	} {
		if _, err := explained(t, text, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
