package incremental_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func col(index int) *expr.Expr { return expr.Column(index, tableTypes[index%width]) }

func valid[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(name string, args ...*expr.Expr) *expr.Expr { return valid(expr.Call(name, args...)) }

func asBigint(e *expr.Expr) *expr.Expr {
	return valid(expr.Cast(e, sql.Int8.Type(), function.Explicit))
}

func truth(b bool) int64 { return sql.BoolValue(b).Word }

// each maps every row to any number of rows.
func each(rows []row, f func(row) []row) []row {
	var out []row
	for _, r := range rows {
		out = append(out, f(r)...)
	}
	return out
}

// groups splits rows by some columns, in which NULL equals NULL.
func groups(rows []row, columns ...int) [][]row {
	byKey := map[string][]row{}
	for _, r := range rows {
		key := row(plan.Pick(r, columns)).String()
		byKey[key] = append(byKey[key], r)
	}
	return slices.Collect(maps.Values(byKey))
}

// values returns a column's values that are not NULL, ascending.
func values(rows []row, column int) []int64 {
	var found []int64
	for _, r := range rows {
		if r[column] != null {
			found = append(found, r[column])
		}
	}
	slices.Sort(found)
	return found
}

func total(values []int64) int64 {
	if len(values) == 0 {
		return null
	}
	var sum int64
	for _, v := range values {
		sum += v
	}
	return sum
}

func nth(values []int64, at int) int64 {
	if at < 0 || at >= len(values) {
		return null
	}
	return values[at]
}

func TestFilterAndProjectLeaveFailingRowsOut(t *testing.T) {
	law{
		build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			kept := b.Add(&plan.Filter{Condition: call(">", col(colK), expr.Int8(0))}, b.Add(&plan.Union{}, x, y))
			return b.Add(&plan.Project{Exprs: []*expr.Expr{call("/", col(colK), col(colV))}}, kept)
		},
		want: func(x, y []row) []row {
			return each(slices.Concat(x, y), func(r row) []row {
				switch {
				case r[colK] <= 0:
					return nil
				case r[colV] == 0:
					return []row{failed}
				case r[colV] == null:
					return []row{{null}}
				}
				return []row{{r[colK] / r[colV]}}
			})
		},
	}.check(t)
}

func TestValuesAppearOnce(t *testing.T) {
	law{
		build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
			fixed := b.Add(&plan.Values{Types: tableTypes[:1], Rows: [][]*expr.Expr{{expr.Int8(1)}, {expr.Int8(1)}}})
			return b.Add(&plan.Union{}, fixed, b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK)}}, x))
		},
		want: func(x, _ []row) []row {
			return append(each(x, func(r row) []row { return []row{r[:1]} }), row{1}, row{1})
		},
	}.check(t)
}

func TestExpandZipsItsCalls(t *testing.T) {
	series := func(column int) plan.SetCall {
		e := call("generate_series", expr.Int8(1), call("%", col(column), expr.Int8(4)))
		return plan.SetCall{Func: e.Func, Args: e.Args, Types: []sql.Type{e.Type}}
	}
	for i, columns := range [][]int{{colK}, {colK, colV}, {colK}, {colK, colV}} {
		op := &plan.Expand{Ordinality: true, Outer: i >= 2}
		for _, c := range columns {
			op.Calls = append(op.Calls, series(c))
		}
		law{
			build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID { return b.Add(op, x) },
			want: func(x, _ []row) []row {
				return each(x, func(r row) (out []row) {
					for n := int64(1); slices.ContainsFunc(columns, func(c int) bool { return n <= r[c]%4 }); n++ {
						next := slices.Clone(r)
						for _, c := range columns {
							if next = append(next, n); n > r[c]%4 {
								next[len(next)-1] = null
							}
						}
						out = append(out, append(next, n))
					}
					if op.Outer && out == nil {
						return []row{slices.Concat(r, padding[:len(columns)+1])}
					}
					return out
				})
			},
		}.check(t)
	}
}

var padding = row{null, null, null}

// nestedLoops is the definition of each kind of join.
func nestedLoops(kind plan.JoinKind, x, y []row, match func(l, r row) bool) []row {
	out := each(x, func(l row) []row {
		pairs := each(y, func(r row) []row { return slices.Repeat([]row{slices.Concat(l, r)}, int(truth(match(l, r)))) })
		switch matched := len(pairs) > 0; {
		case kind == plan.MarkJoin:
			return []row{slices.Concat(l, row{truth(matched)})}
		case kind == plan.SemiJoin || kind == plan.AntiJoin:
			return slices.Repeat([]row{l}, int(truth(matched == (kind == plan.SemiJoin))))
		case kind == plan.SingleJoin && len(pairs) > 1:
			return []row{failed}
		case kind != plan.InnerJoin && !matched:
			return []row{slices.Concat(l, padding)}
		}
		return pairs
	})
	for _, r := range y {
		if kind == plan.FullJoin && !slices.ContainsFunc(x, func(l row) bool { return match(l, r) }) {
			out = append(out, slices.Concat(padding, r))
		}
	}
	return out
}

var joinKinds = []plan.JoinKind{plan.InnerJoin, plan.LeftJoin, plan.FullJoin, plan.SemiJoin, plan.AntiJoin, plan.MarkJoin, plan.SingleJoin}

var onK = plan.JoinKeys{LeftKey: []int{colK}, RightKey: []int{colK}}

func sameK(l, r row) bool { return l[colK] != null && l[colK] == r[colK] }

func TestJoinEqualsNestedLoops(t *testing.T) {
	below := func(l, r row) bool { return l[colV] != null && l[colV] < r[colV] }
	isBelow := call("<", col(colV), col(width+colV))
	nullSafe := onK
	nullSafe.NullsEqual = []bool{true}
	for name, on := range map[string]struct {
		join  plan.Join
		match func(l, r row) bool
	}{
		"key":       {plan.Join{JoinKeys: onK}, sameK},
		"null-safe": {plan.Join{JoinKeys: nullSafe}, func(l, r row) bool { return l[colK] == r[colK] }},
		"residual":  {plan.Join{JoinKeys: onK, Condition: isBelow}, func(l, r row) bool { return sameK(l, r) && below(l, r) }},
		"keyless":   {plan.Join{Condition: isBelow}, below},
	} {
		for _, kind := range joinKinds {
			t.Run(fmt.Sprint(kind, " ", name), law{
				build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
					join := on.join
					join.Kind = kind
					return b.Add(&join, x, y)
				},
				want: func(x, y []row) []row { return nestedLoops(kind, x, y, on.match) },
			}.check)
		}
	}
}

func TestSelfJoinWithUnreadColumns(t *testing.T) {
	law{
		build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
			keys := plan.JoinKeys{LeftKey: []int{colK}, RightKey: []int{colV}}
			joined := b.Add(&plan.Join{Kind: plan.FullJoin, JoinKeys: keys}, x, x)
			return b.Add(&plan.Project{Exprs: []*expr.Expr{col(width + colK)}}, joined)
		},
		want: func(x, _ []row) []row {
			pairs := nestedLoops(plan.FullJoin, x, x, func(l, r row) bool { return l[colK] != null && l[colK] == r[colV] })
			return each(pairs, func(r row) []row { return []row{{r[width+colK]}} })
		},
	}.check(t)
}

func aggregated(name string, args ...int) plan.AggregateCall {
	signature, match, err := aggregate.Resolve(name, plan.Pick(tableTypes, args))
	if err != nil {
		panic(err)
	}
	return plan.AggregateCall{Func: signature.ID, Args: args, Type: match.Type}
}

// withFlag adds the column v > 1 to a table's rows.
func withFlag(b *plan.Builder, table plan.NodeID) plan.NodeID {
	return b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK), col(colV), col(colAt), call(">", col(colV), expr.Int8(1))}}, table)
}

func flagged(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[colV] <= 1 })
}

// asWords casts a node's numeric columns to bigint.
func asWords(b *plan.Builder, node plan.NodeID) plan.NodeID {
	var exprs []*expr.Expr
	for i, t := range b.Node(node).Types {
		if exprs = append(exprs, expr.Column(i, t)); t.Is(sql.Numeric) {
			exprs[i] = asBigint(exprs[i])
		}
	}
	return b.Add(&plan.Project{Exprs: exprs}, node)
}

func TestAggregateEqualsRecomputation(t *testing.T) {
	with := func(c plan.AggregateCall, distinct bool, filter *int) plan.AggregateCall {
		c.Distinct, c.Filter = distinct, filter
		return c
	}
	for name, c := range map[string]struct {
		calls []plan.AggregateCall
		want  func(rows []row) row
	}{
		"none": {nil, func([]row) row { return nil }},
		"sums": {
			[]plan.AggregateCall{aggregated("count"), aggregated("sum", colV), with(aggregated("count", colAt), false, new(width))},
			func(rows []row) row {
				return row{int64(len(rows)), total(values(rows, colV)), int64(len(values(flagged(rows), colAt)))}
			},
		},
		"extremes": {
			[]plan.AggregateCall{aggregated("min", colV), aggregated("count"), with(aggregated("max", colAt), false, new(width))},
			func(rows []row) row {
				times := values(flagged(rows), colAt)
				return row{nth(values(rows, colV), 0), int64(len(rows)), nth(times, len(times)-1)}
			},
		},
		"distinct": {
			[]plan.AggregateCall{
				with(aggregated("sum", colV), true, nil), with(aggregated("count", colAt), true, new(width)),
				with(aggregated("count", colAt), true, nil),
			},
			func(rows []row) row {
				kinds := func(rows []row) int64 { return int64(len(slices.Compact(values(rows, colAt)))) }
				return row{total(slices.Compact(values(rows, colV))), kinds(flagged(rows)), kinds(rows)}
			},
		},
	} {
		for _, group := range [][]int{nil, {colK}, {colAt, colK}} {
			t.Run(fmt.Sprint(name, group), law{
				build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
					return asWords(b, b.Add(&plan.Aggregate{Group: group, Calls: c.calls}, withFlag(b, x)))
				},
				want: func(x, _ []row) (out []row) {
					if group == nil {
						return []row{c.want(x)}
					}
					for _, rows := range groups(x, group...) {
						out = append(out, slices.Concat(plan.Pick(rows[0], group), c.want(rows)))
					}
					return out
				},
			}.check)
		}
	}
}

func TestCollectedAggregateIsOrdered(t *testing.T) {
	for _, distinct := range []bool{false, true} {
		law{
			build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
				collect := aggregated("array_agg", colV)
				collect.Distinct, collect.Filter, collect.OrderBy = distinct, new(width), []plan.SortKey{{Column: colV, Desc: true}}
				arrays := b.Add(&plan.Aggregate{Group: []int{colK}, Calls: []plan.AggregateCall{collect}}, withFlag(b, x))
				second := valid(expr.Subscript(expr.Column(1, collect.Type), expr.Int8(2)))
				return b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK), second}}, arrays)
			},
			want: func(x, _ []row) (out []row) {
				for _, rows := range groups(x, colK) {
					all := values(flagged(rows), colV)
					if distinct {
						all = slices.Compact(all)
					}
					out = append(out, row{rows[0][colK], nth(all, len(all)-2)})
				}
				return out
			},
		}.check(t)
	}
}

// Equal keys that are written differently form one group, named by a value that is in it.
func TestGroupOfEqualNumerics(t *testing.T) {
	law{
		build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
			odd := valid(expr.Coalesce(call("%", col(colV), expr.Int8(2)), expr.Int8(0)))
			key := call("round", valid(expr.Cast(col(colK), sql.Numeric.Type(), function.Explicit)), valid(expr.Cast(odd, sql.Int4.Type(), function.Explicit)))
			keyed := b.Add(&plan.Project{Exprs: []*expr.Expr{key, odd}}, x)
			grouped := b.Add(&plan.Aggregate{Group: []int{0}, Calls: []plan.AggregateCall{aggregated("min", colV), aggregated("max", colV)}}, keyed)
			scale := call("scale", expr.Column(0, key.Type))
			present := expr.Or(call("=", scale, col(colV)), call("=", scale, expr.Column(2, sql.Int8.Type())))
			return b.Add(&plan.Project{Exprs: []*expr.Expr{asBigint(expr.Column(0, key.Type)), present}}, grouped)
		},
		want: func(x, _ []row) (out []row) {
			for _, rows := range groups(x, colK) {
				if out = append(out, row{rows[0][colK], 1}); rows[0][colK] == null {
					out[len(out)-1][1] = null
				}
			}
			return out
		},
	}.check(t)
}

func TestSetOperations(t *testing.T) {
	for _, op := range []plan.SetOp{{}, {All: true}, {Intersect: true}, {Intersect: true, All: true}} {
		t.Run(fmt.Sprintf("%+v", op), law{
			build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
				keys := func(table plan.NodeID) plan.NodeID {
					return b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK)}}, table)
				}
				return b.Add(&op, keys(x), keys(y))
			},
			want: func(x, y []row) (out []row) {
				for _, rows := range groups(x, colK) {
					l, r := len(rows), len(slices.DeleteFunc(slices.Clone(y), func(r row) bool { return r[colK] != rows[0][colK] }))
					if !op.All {
						l, r = 1, min(r, 1)
					}
					copies := max(l-r, 0)
					if op.Intersect {
						copies = min(l, r)
					}
					out = append(out, slices.Repeat([]row{rows[0][:1]}, copies)...)
				}
				return out
			},
		}.check)
	}
}

func TestComparisonWithAnAggregate(t *testing.T) {
	for i, op := range []string{"<", "<=", ">", ">="} {
		keys, group := [2]plan.JoinKeys{{}, onK}[i%2], []int{colK}[:i%2]
		holds := func(a, b int64) bool { return a == b && len(op) == 2 || a != b && (a < b) == (op[0] == '<') }
		t.Run(op, law{
			build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
				limits := b.Add(&plan.Aggregate{Group: group, Calls: []plan.AggregateCall{aggregated("min", colV)}}, y)
				join := &plan.Join{Kind: plan.InnerJoin, JoinKeys: keys, Condition: call(op, col(colV), col(width+len(group)))}
				kept := b.Add(&plan.Project{Exprs: []*expr.Expr{col(colAt), col(colV)}}, b.Add(join, x, limits))
				if valid(b.Finish(kept)); join.Threshold == nil {
					t.Fatal("the join has no threshold")
				}
				return kept
			},
			want: func(x, y []row) []row {
				return each(x, func(l row) []row {
					peers := slices.DeleteFunc(slices.Clone(y), func(r row) bool { return len(group) > 0 && !sameK(l, r) })
					limit := nth(values(peers, colV), 0)
					return []row{{l[colAt], l[colV]}}[:truth(limit != null && l[colV] != null && holds(l[colV], limit))]
				})
			},
		}.check)
	}
}
