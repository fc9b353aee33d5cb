package lower

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// A hint is what an operator of an ad-hoc query would like of a scan below it.
type hint struct {
	// order asks for the rows in order, and sorted is the scan's answer.
	order  []logical.Order
	sorted bool
	// keys says that only rows matter in which these columns equal their
	// expressions for some row of from.
	keys map[int]*expr.Expr
	from stream
}

// askForOrder offers n's order to the scan below it, if only row-wise operators lie between.
func (l *lowerer) askForOrder(n *logical.Limit) *hint {
	h := &hint{order: n.Order}
	for below := n.Input; len(n.Order) > 0 && !n.WithTies; below = *below.Inputs()[0] {
		switch below := below.(type) {
		case *logical.Map, *logical.Filter:
			continue
		case *logical.Scan:
			l.hints[below] = h
		}
		break
	}
	return h
}

// askForKeys offers the keys of from's rows to the scans that they come from in n.
// sides returns what a pair takes from n and what from the other side.
func (l *lowerer) askForKeys(n logical.Node, from stream, pairs []keyPair, sides func(keyPair) (own, other *expr.Expr)) {
	for _, p := range pairs {
		own, other := sides(p)
		id, ok := scalar.KeyColumn(own)
		if !ok {
			continue
		}
		scan, id := origin(n, id)
		if scan == nil {
			continue
		}
		if h := l.hints[scan]; h == nil || h.keys == nil || h.from.id != from.id {
			l.hints[scan] = &hint{keys: map[int]*expr.Expr{}, from: from}
		}
		l.hints[scan].keys[id], l.opaque[from.id] = other, true
	}
}

// askForElements offers a scan the elements of an array, if conds has column = ANY (array).
func (l *lowerer) askForElements(n *logical.Scan, conds []*expr.Expr) {
	for _, c := range conds {
		id, elements := anyOf(c)
		if elements == nil {
			continue
		}
		h := cmp.Or(l.hints[n], &hint{})
		if h.keys == nil {
			element := l.columns.New("", elements.Type)
			call := logical.SetCall{Func: elements.Func, Args: elements.Args, Cols: []logical.Column{element}}
			h.from = l.lower(&logical.Unnest{Input: logical.OneRow(), Calls: []logical.SetCall{call}}, logical.SetOf(element))
			h.keys, l.hints[n] = map[int]*expr.Expr{id: element.Ref()}, h
		}
	}
}

// anyOf returns the column and unnest(array), if c is column = ANY (array) for a fixed array.
func anyOf(c *expr.Expr) (id int, elements *expr.Expr) {
	if c.Func != expr.FuncAny || scalar.BaseName(string(c.Args[0].Value.Bytes)) != "=" {
		return 0, nil
	}
	id, ok := scalar.KeyColumn(c.Args[1])
	if array := c.Args[2]; ok && scalar.IsFixed(array) && scalar.SameKey(c.Args[1].Type, array.Type.Elem()) {
		return id, scalar.Call("unnest", array)
	}
	return 0, nil
}

// origin follows a column down to a scan, such that leaving out the scan's rows
// with one value only removes n's rows with that value.
func origin(n logical.Node, id int) (*logical.Scan, int) {
	switch n := n.(type) {
	case *logical.Scan:
		if logical.SetOf(n.Cols...)[id] {
			return n, id
		}
	case *logical.Map, *logical.Filter:
		return origin(*n.Inputs()[0], id)
	case *logical.Aggregate:
		if i := slices.IndexFunc(n.Groups, func(g logical.Def) bool { return g.Col.ID == id }); i >= 0 {
			if id, ok := scalar.KeyColumn(n.Groups[i].Expr); ok {
				return origin(n.Input, id)
			}
		}
	case *logical.Limit:
		if logical.SetOf(n.Partition...)[id] {
			return origin(n.Input, id)
		}
	case *logical.Join:
		if scan, column := origin(n.Left, id); scan != nil && n.Kind != logical.Full {
			return scan, column
		}
		if n.Kind == logical.Inner && n.Time == logical.Current {
			return origin(n.Right, id)
		}
	}
	return nil, 0
}

// isSmall reports whether n is likely to have few rows. A wrong guess costs
// little: a scan that is asked for too many keys reads everything.
func isSmall(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Values:
		return true
	case *logical.Scan:
		return n.Object.Kind == catalog.Intermediate
	case *logical.Filter:
		listed := func(c *expr.Expr) bool { return c.Func == expr.FuncAny }
		return len(limitsOf(n.Conds)) > 0 || slices.ContainsFunc(n.Conds, listed) || isSmall(n.Input)
	case *logical.Limit:
		return n.Count != nil && len(n.Partition) == 0 || isSmall(n.Input)
	case *logical.Aggregate:
		return n.IsGlobal() || isSmall(n.Input)
	case *logical.Map, *logical.Window, *logical.Unnest:
		return isSmall(*n.Inputs()[0])
	case *logical.Join:
		return n.Kind != logical.Full && isSmall(n.Left) || (n.Kind == logical.Inner || n.Kind == logical.Semi) && isSmall(n.Right)
	case *logical.Ref:
		return n.Shared.Name == "" && isSmall(n.Shared.Node)
	default:
		return false
	}
}

// assess returns the path through an object's key. h may be nil.
func (h *hint) assess(object *catalog.Object, cols []logical.Column, limits map[int]columnLimit) path {
	p := path{object: object}
	p.ranges, p.score = keyRanges(object, cols, limits)
	if h == nil {
		return p
	}
	if len(h.order) > 0 {
		forwards := servesOrder(object, cols, limits, h.order, false)
		p.descending = !forwards && servesOrder(object, cols, limits, h.order, true)
		p.sorted = forwards || p.descending
	}
	if p.sorted {
		p.score++
	}
	sought, score := h.seek(object, cols, limits)
	if score > p.score {
		p.sought, p.score = sought, score
	}
	return p
}

// seek returns the leading key columns that the hint's rows give, with the help of fixed values.
func (h *hint) seek(object *catalog.Object, cols []logical.Column, limits map[int]columnLimit) (sought []logical.Def, score int) {
	for _, position := range object.Key {
		id := cols[position].ID
		if len(limits[id].oneOf) == 1 {
			sought = append(sought, logical.Def{Expr: limits[id].oneOf[0]})
			continue
		}
		if h.keys[id] == nil {
			return sought, score
		}
		sought = append(sought, logical.Def{Expr: h.keys[id]})
		score = len(sought) * equalScore
	}
	return sought, score
}

// servesOrder reports whether rows within limits are in the given order when in that of the key, or in its reverse if descending.
func servesOrder(object *catalog.Object, cols []logical.Column, limits map[int]columnLimit, order []logical.Order, descending bool) bool {
	fixed := func(id int) bool { return len(limits[id].oneOf) == 1 }
	order = slices.DeleteFunc(slices.Clone(order), func(o logical.Order) bool { return fixed(o.Col.ID) })
	for _, position := range object.Key {
		id := cols[position].ID
		switch {
		case fixed(id):
		case len(order) == 0:
			return true
		case order[0].Col.ID != id || order[0].Desc != descending || order[0].NullsFirst != descending && !object.Columns[position].NotNull:
			return false
		default:
			order = order[1:]
		}
	}
	return len(order) == 0 || object.Unique && object.Kind != catalog.Index
}
