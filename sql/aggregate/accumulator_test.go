package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
)

type change struct {
	text   string
	weight int64
}

func inputOf(t *testing.T, typ sql.Type, changes []change) Input {
	t.Helper()
	in := Input{Args: []*sql.Vector{sql.NewVector(typ, 0)}, Groups: make([]int32, len(changes))}
	for i, c := range changes {
		if err := codec.ParseInto(in.Args[0], []byte(c.text), nil); err != nil {
			t.Fatal(err)
		}
		in.Rows, in.Weights = append(in.Rows, int32(i)), append(in.Weights, c.weight)
	}
	return in
}

func stateOf(a Accumulator, in Input) []byte {
	states := [][]byte{make([]byte, a.Size())}
	a.Update(states, in)
	return states[0]
}

func resultOf(a Accumulator, t sql.Type, state []byte) string {
	out := sql.NewVector(t, 1)
	switch err := a.Result(out, state); {
	case err != nil:
		return string(err.Code)
	case out.IsNull(0):
		return "NULL"
	default:
		return string(codec.AppendText(nil, t, out.Value(0), nil))
	}
}

func TestResultsUnderRetractionAndMerging(t *testing.T) {
	const most = "9223372036854775807"
	for _, c := range []struct {
		id      string
		changes []change
		want    string
	}{
		{"sum(float8)", []change{{"1e308", 2}, {"0.1", 1}, {"1e308", -2}}, "0.1"},
		{"sum(float8)", []change{{"NaN", 1}, {"Infinity", 1}, {"2", 3}, {"NaN", -1}, {"Infinity", -1}}, "6"},
		{"sum(float8)", []change{{"1e308", 2}}, "22003"},
		{"sum(float8)", []change{{"1", 1}, {"1", -1}}, "NULL"},
		{"sum(float4)", []change{{"16777216", 1}, {"1", 3}}, "1.677722e+07"},
		{"sum(numeric)", []change{{"1.5", 1}, {"2.12345", 1}, {"2.12345", -1}}, "1.5"},
		{"sum(numeric)", []change{{"1.00", 1}, {"-1", 1}}, "0.00"},
		{"sum(numeric)", []change{{"Infinity", 1}, {"-Infinity", 1}, {"3", 1}, {"Infinity", -1}}, "-Infinity"},
		{"sum(int8)", []change{{most, 4}, {"-1", 1}}, "36893488147419103227"},
		{"sum(int8)", []change{{most, -4}, {"7", 1}, {most, 4}}, "7"},
		{"sum(int4)", []change{{"2147483647", 1 << 40}}, "22003"},
		{"avg(int4)", []change{{"1", 1}, {"2", 1}, {"9", 1}, {"9", -1}}, "1.5000000000000000"},
		{"var_pop(float8)", []change{{"1e150", 1}, {"1000000001", 1}, {"1000000003", 1}, {"1e150", -1}}, "1"},
		{"bit_and(int2)", []change{{"-2", 1}, {"4", 1}, {"4", -1}}, "-2"},
		{"avg(interval)", []change{{"infinity", 1}, {"1 day", 2}, {"infinity", -1}}, "1 day"},
	} {
		s := Lookup(c.id)
		a, typ := s.NewAccumulator(), s.Params[0].Type
		whole, merged := stateOf(a, inputOf(t, typ, c.changes)), make([]byte, a.Size())
		for _, one := range c.changes {
			merged = a.Merge(merged, stateOf(a, inputOf(t, typ, []change{{one.text, -one.weight}})), -1)
		}
		if got, gotMerged := resultOf(a, s.Result, whole), resultOf(a, s.Result, merged); got != c.want || gotMerged != c.want {
			t.Errorf("%s of %v is %s, and %s when merged; want %s", c.id, c.changes, got, gotMerged, c.want)
		}
	}
}

func TestFloatSumIsRoundedOnce(t *testing.T) {
	a, float8 := Lookup("sum(float8)").NewAccumulator(), sql.Float8.Type()
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		in, exact := Input{Args: []*sql.Vector{sql.NewVector(float8, 0)}}, new(big.Rat)
		centre, width := r.IntN(1800)-1070, 1+r.IntN(200)
		for i := range int32(1 + r.IntN(20)) {
			f, weight := math.Ldexp(r.NormFloat64(), centre+r.IntN(width)), 1+r.Int64N(1<<r.IntN(40))
			in.Args[0].Append(sql.FloatValue(f))
			in.Rows, in.Groups, in.Weights = append(in.Rows, i), append(in.Groups, 0), append(in.Weights, weight)
			exact.Add(exact, new(big.Rat).Mul(new(big.Rat).SetFloat64(f), big.NewRat(weight, 1)))
		}
		state, out := stateOf(a, in), sql.NewVector(float8, 1)
		want, _ := exact.Float64()
		if err := a.Result(out, state); err != nil || sql.WordFloat(out.Words[0]) != want {
			t.Fatalf("seed %d: got %v, %v; want %v", seed, out.Words, err, want)
		}
		if rest := a.Merge(a.Merge(nil, state, 1), state, -1); len(rest) != 0 {
			t.Fatalf("seed %d: %d bytes remain after every row has left", seed, len(rest))
		}
	}
}

func TestSumsDoNotAllocate(t *testing.T) {
	for _, id := range []string{"count(any)", "sum(int8)", "avg(int4)", "sum(numeric)", "avg(numeric)", "sum(float8)"} {
		s := Lookup(id)
		typ := s.Params[0].Type
		if typ.Kind == function.Any {
			typ = sql.Text.Type()
		}
		a, in, out := s.NewAccumulator(), inputOf(t, typ, []change{{"12", 1}, {"-5", 2}}), sql.NewVector(s.Result, 1)
		states := [][]byte{stateOf(a, in)}
		if allocs := testing.AllocsPerRun(20, func() {
			out.Reset()
			a.Update(states, in)
			_ = a.Result(out, states[0])
		}); allocs > 0 {
			t.Errorf("%s: %v allocations", id, allocs)
		}
	}
}

func TestSumsAtTheEdgeOfAWordMergeAndCancel(t *testing.T) {
	const least, most = "-9223372036854775808", "9223372036854775807"
	a, typ := &decimalSum{}, sql.Numeric.Type()
	for _, c := range []struct {
		changes      []change
		once, thrice string
	}{
		{[]change{{least, 1}}, least, "-27670116110564327424"},
		{[]change{{most, 1}, {"1", 1}}, "9223372036854775808", "27670116110564327424"},
		{[]change{{least, 2}, {least, -1}, {"-1", 1}}, "-9223372036854775809", "-27670116110564327427"},
	} {
		part := stateOf(a, inputOf(t, typ, c.changes))
		sum := a.Merge(a.Merge(a.Merge(nil, part, 1), part, 1), part, 1)
		if got := resultOf(a, typ, sum); got != c.thrice {
			t.Errorf("%v three times gives %s, want %s", c.changes, got, c.thrice)
		}
		if got := resultOf(a, typ, a.Merge(a.Merge(sum, part, -1), part, -1)); got != c.once {
			t.Errorf("%v once gives %s, want %s", c.changes, got, c.once)
		}
	}
}
