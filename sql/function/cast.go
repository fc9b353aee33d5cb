package function

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func init() {
	registerNumberCasts()
	registerOIDCasts()
	registerStringCasts()
	register("",
		def(relabelID+" any", relabel),
		def(viaTextID+" any", kernel{run: viaText}),
		def(viaZonedTextID+" any", kernel{run: viaText}).zoned(),
		def(FromClockText+" any", call1(func(c *Call, text []byte) (sql.Value, error) {
			return codec.ParseTextBy(c.Type, text, c.Env.LiteralClock())
		})).stable(),
		def(fitID+" any", call1(func(c *Call, v sql.Value) (sql.Value, error) { return codec.Fit(c.Type, v, false) })),
		def(truncateID+" any", call1(func(c *Call, v sql.Value) (sql.Value, error) { return codec.Fit(c.Type, v, true) })),
	)
}

func registerNumberCasts() {
	for i, w := range widths {
		for _, wider := range widths[i+1:] {
			register("Casts", cast(w.name, wider.name, Implicit, relabel), cast(wider.name, w.name, Assignment, try1(w.check)))
		}
		register("Casts",
			cast(w.name, "float4", Implicit, pure1(func(n int64) float64 { return float64(float32(n)) })),
			cast(w.name, "float8", Implicit, pure1(func(n int64) float64 { return float64(n) })),
			cast("float4", w.name, Assignment, try1(w.round)),
			cast("float8", w.name, Assignment, try1(w.round)),
		)
	}
	register("Casts",
		cast("float4", "float8", Implicit, relabel),
		cast("float8", "float4", Assignment, try1(func(x float64) (float64, error) {
			return precision{single: true}.checked(x, isInfinite(x), x == 0)
		})),
		cast("int4", "bool", Explicit, pure1(func(n int64) bool { return n != 0 })),
		cast("bool", "int4", Explicit, relabel),
	)
}

func (w *width) round(x float64) (int64, error) {
	if x = math.RoundToEven(x); x >= float64(w.min) && x < -float64(w.min) {
		return int64(x), nil
	}
	return 0, w.overflow
}

func registerOIDCasts() {
	unsigned := pure1(func(n int64) int64 { return int64(uint32(n)) })
	for _, t := range []string{"oid", "regproc", "regprocedure", "regclass", "regtype", "regnamespace", "regrole"} {
		register("Casts",
			cast("int2", t, Implicit, unsigned), cast("int4", t, Implicit, unsigned), cast("int8", t, Implicit, try1(checkOID)),
			cast(t, "int4", Assignment, pure1(width4.wrap)), cast(t, "int8", Assignment, relabel))
		if t != "oid" {
			register("Casts", cast("oid", t, Implicit, relabel), cast(t, "oid", Implicit, relabel))
		}
	}
	register("Casts", cast("regproc", "regprocedure", Implicit, relabel), cast("regprocedure", "regproc", Implicit, relabel))
}

func checkOID(n int64) (int64, error) {
	if n < 0 || n > math.MaxUint32 {
		return 0, sql.Errorf(sql.NumericValueOutOfRange, "OID out of range")
	}
	return n, nil
}

func registerStringCasts() {
	unpad, toName := pure1(trimPadding), pure1(truncateName)
	toChar := call1(func(c *Call, s []byte) (sql.Value, error) { return codec.ParseText(c.Type, s, nil) })
	fromChar, fromBool := infallible(kernel{run: viaText}), infallible(append1(appendBool))
	register("Casts",
		cast("text", "varchar", Implicit, relabel), cast("varchar", "text", Implicit, relabel),
		cast("text", "bpchar", Implicit, relabel), cast("varchar", "bpchar", Implicit, relabel),
		cast("bpchar", "text", Implicit, unpad), cast("bpchar", "varchar", Implicit, unpad),
		cast("name", "text", Implicit, relabel), cast("name", "varchar", Assignment, relabel),
		cast("name", "bpchar", Assignment, relabel),
		cast("text", "name", Implicit, toName), cast("varchar", "name", Implicit, toName),
		cast("bpchar", "name", Implicit, pure1(func(s []byte) []byte { return trimPadding(truncateName(s)) })),
		cast("char", "text", Implicit, fromChar), cast("char", "varchar", Assignment, fromChar),
		cast("char", "bpchar", Assignment, fromChar),
		cast("char", "int4", Explicit, pure1(charCode)), cast("int4", "char", Explicit, append1(charFromCode)),
	)
	for _, t := range []string{"text", "varchar", "bpchar"} {
		register("Casts", cast(t, "char", Assignment, toChar), cast("bool", t, Assignment, fromBool))
	}
}

func trimPadding(s []byte) []byte { return bytes.TrimRight(s, " ") }

const maxNameBytes = 63

func truncateName(s []byte) []byte {
	end := min(len(s), maxNameBytes)
	for end < len(s) && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

func appendBool(dst []byte, b bool) ([]byte, error) {
	if b {
		return append(dst, "true"...), nil
	}
	return append(dst, "false"...), nil
}

func charCode(s []byte) int64 {
	if len(s) == 0 {
		return 0
	}
	return int64(int8(s[0]))
}

func charFromCode(dst []byte, code int64) ([]byte, error) {
	switch {
	case code != int64(int8(code)):
		return nil, sql.Errorf(sql.NumericValueOutOfRange, `"char" out of range`)
	case code == 0:
		return dst, nil
	default:
		return append(dst, byte(code)), nil
	}
}

// viaText converts by printing a value and reading it back. Unlike a literal,
// a row's text may not say 'now', so equal rows give equal results.
func viaText(c *Call) {
	from, arg, clock := c.Types[0], c.Args[0], c.Env.DataClock()
	if c.Type.Is(sql.Text) || c.Type.Is(sql.Varchar) || c.Type.Is(sql.Character) {
		for _, i := range c.Rows {
			c.putBytes(i, c.appendText(c.Buffer(), from, arg.At(i)))
		}
		return
	}
	if c.Type.Is(sql.JSONB) && (from.Is(sql.Text) || from.Is(sql.Varchar)) {
		for _, i := range c.Rows {
			parsed, err := parseJSONB(c, arg.BytesAt(i))
			put(c, i, parsed, err)
		}
		return
	}
	s := stateOf[struct {
		text   []byte
		parsed *sql.Vector
	}](c)
	if s.parsed == nil {
		s.parsed = sql.NewVector(c.Type, 1)
	}
	for _, i := range c.Rows {
		s.text = c.appendText(s.text[:0], from, arg.At(i))
		s.parsed.Reset()
		if err := codec.CheckTextSize(from, s.text); err != nil {
			c.fail(i, err)
		} else if err := codec.ParseIntoBy(s.parsed, s.text, clock); err != nil {
			c.fail(i, err)
		} else {
			c.putValue(i, s.parsed.Value(0))
		}
	}
}
