package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// MaxInItems bounds the items of an IN list. The grammar takes about a
// kilobyte for each, and cannot be cancelled, so they are counted before it runs.
const MaxInItems = 100_000

// checkInLists refuses a statement that has a longer list.
func checkInLists(tokens []token) {
	if len(tokens) < 2*MaxInItems {
		return
	}
	// A bracket that is open has the number of its items so far, or zero if it is no IN list.
	var open []int
	for i, t := range tokens {
		last := len(open) - 1
		switch {
		case t.nesting() > 0 && startsInList(tokens, i):
			open = append(open, 1)
		case t.nesting() > 0:
			open = append(open, 0)
		case last < 0:
		case t.nesting() < 0:
			open = open[:last]
		case t.kind == comma && open[last] == MaxInItems:
			panic(sql.Errorf(sql.ProgramLimitExceeded, "an IN list may have at most %d items", MaxInItems).
				WithHint("Pass the items as an array, as in IN (SELECT unnest($1::int[])), or put them in a table.").At(t.start))
		case t.kind == comma && open[last] > 0:
			open[last]++
		}
	}
}

// startsInList reports whether the bracket at i follows IN, and holds no subquery.
func startsInList(tokens []token, i int) bool {
	if i == 0 || i+1 == len(tokens) || tokens[i-1].kind != pg.Token_IN_P {
		return false
	}
	next := tokens[i+1].kind
	return next != pg.Token_SELECT && next != pg.Token_VALUES && next != pg.Token_WITH
}
