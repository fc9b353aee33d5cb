package function

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/template"
)

func init() {
	register("Formatting",
		def("to_char(timestamp, text) text", stampToChar(func(*Call) *time.Location { return nil })),
		def("to_char(timestamptz, text) text", stampToChar((*Call).Zone)).zoned(),
		def("to_char(interval, text) text", call2(intervalToChar)),
		def("to_char(int4, text) text", byNumberTemplate(intToChar)),
		def("to_char(int8, text) text", byNumberTemplate(intToChar)),
		def("to_char(float4, text) text", byNumberTemplate(floatToChar)),
		def("to_char(float8, text) text", byNumberTemplate(floatToChar)),
		def("to_char(numeric, text) text", byNumberTemplate(func(c *Call, n *template.Number, a []byte) ([]byte, error) {
			return n.AppendNumeric(c.Buffer(), a)
		})),
		def("to_number(text, text) numeric", call2(toNumber)),
		def("to_date(text, text) date", call2(func(c *Call, s, format []byte) (int64, error) {
			return c.timeTemplate(format).ParseDate(string(s))
		})),
		def("to_timestamp(text, text) timestamptz", call2(func(c *Call, s, format []byte) (int64, error) {
			return c.timeTemplate(format).ParseTimestamp(string(s), c.Zone())
		})).zoned(),
	)
}

func (c *Call) timeTemplate(format []byte) *template.Time {
	t, _ := compiled(c, format, func(s []byte) (*template.Time, error) { return template.CompileTime(string(s)), nil })
	return t
}

func (c *Call) numberTemplate(format []byte) (*template.Number, error) {
	return compiled(c, format, func(s []byte) (*template.Number, error) { return template.CompileNumber(string(s)) })
}

// stampToChar is a loop of its own because views group by its result.
func stampToChar(zoneOf func(*Call) *time.Location) kernel {
	return kernel{safe: true, run: func(c *Call) {
		stamps, formats, zone := c.Args[0], c.Args[1], zoneOf(c)
		var t *template.Time
		for _, i := range c.Rows {
			ts, format := stamps.WordAt(i), formats.BytesAt(i)
			if !datetime.IsFinite(ts) || len(format) == 0 {
				c.fail(i, errNull)
				continue
			}
			if t == nil || !formats.IsConst() {
				t = c.timeTemplate(format)
			}
			c.putBytes(i, t.Timestamp(ts, zone))
		}
	}}
}

func intervalToChar(c *Call, a, format []byte) ([]byte, error) {
	iv := datetime.DecodeInterval(a)
	if iv.Infinite() != 0 || len(format) == 0 {
		return nil, errNull
	}
	return c.timeTemplate(format).AppendInterval(c.Buffer(), iv)
}

func byNumberTemplate[A datum](f func(*Call, *template.Number, A) ([]byte, error)) kernel {
	return call2(func(c *Call, a A, format []byte) ([]byte, error) {
		n, err := c.numberTemplate(format)
		if err != nil {
			return nil, err
		}
		return f(c, n, a)
	})
}

func intToChar(c *Call, n *template.Number, i int64) ([]byte, error) {
	return n.AppendInt(c.Buffer(), i, c.Types[0].Kind)
}

func floatToChar(c *Call, n *template.Number, f float64) ([]byte, error) {
	return n.AppendFloat(c.Buffer(), f, c.Types[0].Kind), nil
}

func toNumber(c *Call, s, format []byte) (sql.Value, error) {
	n, err := c.numberTemplate(format)
	if err != nil || len(format) == 0 {
		return sql.Null, err
	}
	a, err := n.Parse(c.Buffer(), string(s))
	return sql.Value{Bytes: a}, err
}
