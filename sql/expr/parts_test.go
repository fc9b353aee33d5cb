package expr

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// checkEach compares what Each gives for a batch with the meaning of each row.
func checkEach(t *testing.T, p *Program, predicate *Expr, outputs []*Expr, env *function.Env, columns []*sql.Vector) {
	t.Helper()
	n := columns[0].Len()
	got, failures := make([][]sql.Value, n), make([]string, n)
	err := p.Each(env, columns, n, func(r Result) error {
		for _, i := range r.Rows {
			for _, v := range rowOf(r.Columns, int(i)) {
				v.Bytes = slices.Clone(v.Bytes)
				got[i] = append(got[i], v)
			}
		}
		for _, f := range r.Failures {
			failures[f.Row] = f.Err.Message
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range n {
		want, err := expect(predicate, outputs, &function.Env{Params: env.Params}, rowOf(columns, i))
		if (err == nil) != (failures[i] == "") || err != nil && err.Error() != failures[i] || !slices.EqualFunc(got[i], want, sameValue) {
			t.Fatalf("row %d: %v where %v gives %v and %q, want %v and %v", i, outputs, predicate, got[i], failures[i], want, err)
		}
	}
}

// The expressions are not folded, so they have constant parts to keep, and the long OR shares buffers.
func TestEachEqualsRowByRow(t *testing.T) {
	for seed := range uint64(200) {
		g := &generator{rand.New(rand.NewPCG(seed, 2)), map[sql.Kind][]*Expr{}}
		var terms []*Expr
		for range longJunction * int(seed%2) {
			terms = append(terms, And(must(Call("=", colA, Int8(g.Int64N(20)))), g.expr(sql.Bool, 2)))
		}
		predicate := g.expr(sql.Bool, 2)
		outputs := []*Expr{g.expr(sql.Int8, 3), Or(terms...), g.expr(sql.Text, 3), g.expr(sql.Bool, 3)}
		p, err := CompileWhere(predicate, outputs...)
		if err != nil {
			t.Fatal(err)
		}
		for batch := range 6 {
			run := int64(batch / 2)
			p.partRows = g.IntN(4)
			checkEach(t, p, predicate, outputs, &function.Env{Params: []sql.Value{{Word: run}}, Run: uint64(run + 1)}, g.batch(12))
		}
	}
}

// counter is a sequence that counts from one.
type counter struct {
	function.Sequences
	last int64
}

func (c *counter) Next(uint32) (int64, error) {
	c.last++
	return c.last, nil
}

func TestRowsThatBecomeWideAreEvaluatedInParts(t *testing.T) {
	const rows, wide = 200, 300_000
	widths := sql.NewVector(sql.Int4.Type(), rows)
	for i := range rows {
		widths.AppendWord(int64(i / 100 * wide))
	}
	next := must(Call("nextval", Const(sql.WordValue(1), sql.RegClass.Type())))
	p, err := Compile(next, must(Call("repeat", Literal("x"), Column(0, widths.Type))))
	if err != nil {
		t.Fatal(err)
	}
	seen := int32(0)
	err = p.Each(&function.Env{Sequences: new(counter)}, []*sql.Vector{widths}, rows, func(r Result) error {
		if size := len(r.Columns[1].Data); size > partBytes+meter.Interval {
			t.Errorf("a part has %d bytes", size)
		}
		for _, i := range r.Rows {
			number, width := r.Columns[0].Words[i], len(r.Columns[1].Bytes(int(i)))
			if i != seen || number != int64(i+1) || int64(width) != widths.Words[i] {
				t.Fatalf("row %d came in place of %d, with the number %d and %d bytes", i, seen, number, width)
			}
			seen++
		}
		return nil
	})
	if err != nil || seen != rows {
		t.Errorf("%d rows and %v, want %d", seen, err, rows)
	}
}

func TestARowPastTheMemoryStopsTheEvaluation(t *testing.T) {
	_, err := Evaluate(must(Call("repeat", Literal("x"), int4(100<<20))), &function.Env{MaxBytes: 64 << 20})
	stop, stopped := errors.AsType[*meter.Stop](err)
	if !stopped || function.AsError(stop.Cause).Code != sql.OutOfMemory {
		t.Errorf("got %v, want a stop with 53200", err)
	}
}

func TestFoldLeavesWhatIsLargeOrSlow(t *testing.T) {
	repeat := func(s string, times int) *Expr { return must(Call("repeat", Literal(s), int4(times))) }
	slow := must(Call("~~", repeat("a", 200_000), must(Call("||", Literal("%"), must(Call("||", repeat("a_", 5000), Literal("b%")))))))
	for e, folded := range map[*Expr]bool{repeat("x", 100_000): true, repeat("x", 10_000_000): false, slow: false} {
		if got := isConst(Fold(e, nil, function.Immutable)); got != folded {
			t.Errorf("%v: folded is %t", e, got)
		}
	}
}
