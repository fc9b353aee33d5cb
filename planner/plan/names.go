package plan

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// names holds what a description calls each column of a node.
type names []string

// maxName bounds the name of a computed column, which may repeat in the next one's.
const maxName = 60

func shorten(s string) string {
	if runes := []rune(s); len(runes) > maxName {
		return string(runes[:maxName]) + "..."
	}
	return s
}

// shortened names computed columns after the texts of their expressions.
func shortened(texts []string) names {
	short := make(names, len(texts))
	for i, t := range texts {
		short[i] = shorten(t)
	}
	return short
}

// numbered names n columns that have nothing better to go by.
func numbered(n int) names {
	columns := make(names, n)
	for i := range columns {
		columns[i] = fmt.Sprintf("column%d", i+1)
	}
	return columns
}

func (ns names) with(more ...string) names { return slices.Concat(ns, more) }

// apart returns others with primes on the names that ns has too.
func (ns names) apart(others names) names {
	others = slices.Clone(others)
	for i := range others {
		for slices.Contains(ns, others[i]) {
			others[i] += "'"
		}
	}
	return others
}

func (ns names) pick(positions []int) names { return Pick(ns, positions) }

// format prints e, and nothing for nil.
func (ns names) format(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return expr.Format(e, func(i int) string { return ns[i] })
}

func (ns names) formatAll(exprs []*expr.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = ns.format(e)
	}
	return texts
}

// between prints a subject with its bounds, either of which may be nil.
func (ns names) between(subject string, lower, upper *Bound) string {
	if lower != nil {
		subject = ns.format(lower.Value) + " <" + when(lower.Inclusive, "=") + " " + subject
	}
	if upper != nil {
		subject += " <" + when(upper.Inclusive, "=") + " " + ns.format(upper.Value)
	}
	return subject
}

func (ns names) order(keys []SortKey) string {
	var texts []string
	for _, k := range keys {
		nulls := when(k.NullsFirst && !k.Desc, " nulls first") + when(!k.NullsFirst && k.Desc, " nulls last")
		texts = append(texts, ns[k.Column]+when(k.Desc, " desc")+nulls)
	}
	return clause(" order by ", texts...)
}

func (ns names) partition(columns []int) string { return clause(" partition by ", ns.pick(columns)...) }

func (ns names) filter(column *int) string {
	if column == nil {
		return ""
	}
	return " filter " + ns[*column]
}
