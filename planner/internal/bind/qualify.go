package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
)

// qualify binds a SELECT's QUALIFY, if it has one, as a hidden target. A name in it that
// is no column of FROM may be an alias of the select list.
func (b *binder) qualify(n *pg.SelectStmt, q *selection) {
	clauseNode := b.marks.Qualify[n]
	if clauseNode == nil {
		return
	}
	aliases := &item{level: q.level}
	for _, f := range q.targets[:q.visible] {
		if f.written.GetName() != "" && !b.holds(sets, f.value) {
			aliases.fields = append(aliases.fields, field{name: f.name, value: f.value})
		}
	}
	s := &scope{parent: q.with([]*item{aliases}), level: q.level, items: q.items}
	q.qualifier = new(len(q.targets))
	q.targets = append(q.targets, field{value: b.condition(clauseNode, s, clause{"QUALIFY", aggregates | windows}, "QUALIFY")})
}

// applyQualify filters a selection's rows once their window functions have been computed.
func (b *binder) applyQualify(q *selection) {
	if q.qualifier == nil {
		return
	}
	condition := &q.targets[*q.qualifier]
	q.node = b.filter(q.node, condition.value)
	condition.value = expr.Bool(true)
}
