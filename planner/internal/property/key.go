// Package property derives facts about the rows of logical plans.
package property

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// maxKeys bounds the keys that are kept for a node. Joins multiply them.
const maxKeys = 6

// Keys lists sets of columns on which no two rows agree, with NULL equal to
// NULL. The empty set means at most one row.
type Keys []logical.Set

// CoveredBy reports whether cols includes a key.
func (ks Keys) CoveredBy(cols logical.Set) bool {
	return slices.ContainsFunc(ks, func(k logical.Set) bool { return k.Within(cols) })
}

// A Deriver finds keys, and remembers them. It must not outlive a change that
// alters the rows of a node that it has seen. The zero value is ready.
type Deriver struct{ keys map[logical.Node]Keys }

// Keys returns keys of n, shortest first.
func (d *Deriver) Keys(n logical.Node) Keys {
	keys, ok := d.keys[n]
	if !ok {
		keys = minimal(d.derive(n))
		if d.keys == nil {
			d.keys = map[logical.Node]Keys{}
		}
		d.keys[n] = keys
	}
	return keys
}

// AtMostOneMatch reports whether no left row of j can match two right rows.
func (d *Deriver) AtMostOneMatch(j *logical.Join) bool {
	picksOne := j.Time == logical.AsOf || j.Time == logical.Temporal || j.Time == logical.Versioned
	return picksOne || d.Keys(j.Right).CoveredBy(Pinned(j.On, logical.Provides(j.Right)))
}

func (d *Deriver) derive(n logical.Node) Keys {
	switch n := n.(type) {
	case *logical.Scan:
		return scanKeys(n)
	case *logical.Values:
		if len(n.Rows) <= 1 {
			return Keys{{}}
		}
	case *logical.Ref:
		return translate(d.Keys(n.Shared.Node), n.Shared.Cols, n.Cols)
	case *logical.Filter:
		if n.Lenient {
			return d.Keys(n.Input)
		}
		return without(d.Keys(n.Input), Pinned(n.Conds, logical.Provides(n.Input)))
	case *logical.Map:
		return d.Keys(n.Input)
	case *logical.Window:
		return d.Keys(n.Input)
	case *logical.Join:
		return d.joinKeys(n)
	case *logical.Aggregate:
		return d.groupKeys(n)
	case *logical.Limit:
		return d.limitKeys(n)
	case *logical.SetOp:
		if !n.All {
			return Keys{logical.SetOf(n.Cols...)}
		}
	case *logical.Recursive:
		if !n.All {
			return Keys{logical.SetOf(n.Cols...)}
		}
	case *logical.TimeWindow:
		if n.Kind == logical.Tumble || n.Kind == logical.Session {
			return d.Keys(n.Input)
		}
		return product(d.Keys(n.Input), Keys{logical.SetOf(n.End)})
	}
	return nil
}

func scanKeys(n *logical.Scan) Keys {
	if n.Changes || !n.Object.Unique {
		return nil
	}
	key := logical.Set{}
	for _, position := range n.Object.Key {
		key.Add(n.Cols[position])
	}
	return Keys{key}
}

func (d *Deriver) joinKeys(j *logical.Join) Keys {
	left := d.Keys(j.Left)
	switch {
	case j.Kind == logical.Full || j.Kind == logical.Right:
		return nil
	case !j.Kind.YieldsRight() || j.Kind == logical.Single:
		return left
	}
	var keys Keys
	if d.AtMostOneMatch(j) {
		keys = append(keys, left...)
	}
	if j.Time != logical.Current {
		return keys
	}
	// A lateral right input has its keys only for one left row.
	right := d.Keys(j.Right)
	if j.Kind == logical.Inner && left.CoveredBy(Pinned(j.On, logical.Provides(j.Left))) && !j.IsDependent() {
		keys = append(keys, right...)
	}
	return append(keys, product(left, right)...)
}

func (d *Deriver) groupKeys(n *logical.Aggregate) Keys {
	if n.Sets != nil {
		return nil
	}
	all := logical.Set{}
	var from, to []logical.Column
	for _, g := range n.Groups {
		all.Add(g.Col)
		if g.Expr.Op == expr.OpColumn {
			from, to = append(from, logical.Column{ID: g.Expr.Index}), append(to, g.Col)
		}
	}
	return append(translate(d.Keys(n.Input), from, to), all)
}

func (d *Deriver) limitKeys(n *logical.Limit) Keys {
	keys := slices.Clone(d.Keys(n.Input))
	if n.WithTies {
		return keys
	}
	key := logical.SetOf(n.Partition...)
	if count, ok := scalar.IntValue(n.Count); ok && count <= 1 {
		return append(keys, key)
	}
	if n.Rank.ID != 0 {
		key.Add(n.Rank)
		keys = append(keys, key)
	}
	return keys
}

// Pinned returns the columns of side that conds equate with something from elsewhere.
func Pinned(conds []*expr.Expr, side logical.Set) logical.Set {
	cols := logical.Set{}
	for _, c := range conds {
		for a, b := range scalar.Equated(c) {
			if id, ok := scalar.KeyColumn(a); ok && side[id] && !logical.Reads(b).Meets(side) {
				cols[id] = true
			}
		}
	}
	return cols
}

// translate returns the keys that lie within from, as the matching columns of to.
func translate(keys Keys, from, to []logical.Column) Keys {
	var found Keys
	known := logical.SetOf(from...)
	for _, k := range keys {
		if !k.Within(known) {
			continue
		}
		moved := logical.Set{}
		for id := range k {
			moved.Add(to[slices.IndexFunc(from, func(c logical.Column) bool { return c.ID == id })])
		}
		found = append(found, moved)
	}
	return found
}

func without(keys Keys, fixed logical.Set) Keys {
	var found Keys
	for _, k := range keys {
		k = maps.Clone(k)
		maps.DeleteFunc(k, func(id int, _ bool) bool { return fixed[id] })
		found = append(found, k)
	}
	return found
}

func product(left, right Keys) Keys {
	var found Keys
	for _, l := range left {
		for _, r := range right {
			found = append(found, l.Union(r))
		}
	}
	return found
}

func minimal(keys Keys) Keys {
	keys = slices.Clone(keys)
	slices.SortStableFunc(keys, func(a, b logical.Set) int { return len(a) - len(b) })
	var kept Keys
	for _, k := range keys {
		if len(kept) < maxKeys && !kept.CoveredBy(k) {
			kept = append(kept, k)
		}
	}
	return kept
}
