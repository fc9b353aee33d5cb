package decode

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/numeric"
)

// fromEncoded appends a string that, by its schema, is not its own text.
func (d *Decoder) fromEncoded(v *sql.Vector, text []byte, m Meaning) (err error) {
	if m.sense == ordinal || m.sense == bitmask {
		return d.parse(v, d.symbols(text, m, isString(v.Type) || v.Type.IsEnum()))
	}
	if d.octets, err = base64.StdEncoding.AppendDecode(d.octets[:0], text); err != nil {
		return fmt.Errorf("the value is not base64: %w", err)
	}
	switch {
	case m.sense == decimal:
		return d.fromScaled(v, d.octets, m.size)
	case v.Type.Is(sql.Bytea):
		v.AppendBytes(d.octets)
		return nil
	case m.sense == bitString:
		slices.Reverse(d.octets)
		n := new(big.Int).SetBytes(d.octets)
		if isString(v.Type) {
			return d.parse(v, fmt.Appendf(nil, "%0*b", bitLength(m.size, len(d.octets)), n))
		}
		return d.parse(v, n.Append(nil, 10))
	default:
		return d.parse(v, d.octets)
	}
}

// bitLength is a bit string's declared length, unless that is only a bound far above its bytes.
func bitLength(declared, octets int) int {
	if declared > 8*octets+64 {
		return 0
	}
	return max(declared, 0)
}

// symbols spells out an enum's number or a set's mask, if names are wanted.
func (d *Decoder) symbols(text []byte, m Meaning, wanted bool) []byte {
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil || !wanted || (m.sense == ordinal && n > uint64(len(m.symbols))) {
		return text
	}
	d.octets = d.octets[:0]
	for i, symbol := range m.symbols {
		if (m.sense == ordinal && n == uint64(i)+1) || (m.sense == bitmask && n>>i&1 == 1) {
			d.octets = append(append(d.octets, symbol...), ',')
		}
	}
	return bytes.TrimSuffix(d.octets, []byte(","))
}

func (d *Decoder) fromScaled(v *sql.Vector, integer []byte, scale int) (err error) {
	if n, small := scaled.Small(integer, scale); small && v.Type.Is(sql.Numeric) {
		d.digits = numeric.AppendScaled(d.digits[:0], n, scale)
		data, err := numeric.Fit(v.Data, d.digits, v.Type)
		if err == nil {
			v.Data = data
			v.EndBytes()
		}
		return err
	}
	if d.digits, err = scaled.AppendText(d.digits[:0], integer, scale); err != nil {
		return err
	}
	if isString(v.Type) || isJSON(v.Type) {
		return d.parse(v, d.digits)
	}
	return d.number(v, d.digits, Meaning{})
}

// isVariableDecimal reports whether an object is a decimal of Debezium's that has its scale with it.
func (d *Decoder) isVariableDecimal(t sql.Type, raw []byte, m Meaning) bool {
	switch {
	case t.Array:
		return false
	case m.sense == variableScale:
		return true
	case !isString(t) && !isJSON(t):
		return d.spec.keyedMessages || m.sense != unstated
	case m.sense != unstated || !d.Writer.Debezium:
		return false
	}
	members := 0
	for w := jsonscan.Walk(raw, 0); w.Next(); w.Take() {
		members++
	}
	return members == 2 && jsonscan.Pluck(raw, `"scale"`) != nil && jsonscan.Pluck(raw, `"value"`) != nil
}

// variableDecimal appends Debezium's {"scale": ..., "value": ...}.
func (d *Decoder) variableDecimal(v *sql.Vector, raw []byte) error {
	scale, err := strconv.Atoi(string(jsonscan.Pluck(raw, `"scale"`)))
	value := jsonscan.Pluck(raw, `"value"`)
	if err != nil || len(value) == 0 || value[0] != '"' {
		return mismatch(v.Type, raw)
	}
	text, err := jsonscan.Text(value, &d.text)
	if err != nil {
		return err
	}
	return d.fromEncoded(v, text, Meaning{sense: decimal, size: scale})
}

// debeziumDecimal appends a string that came with no schema, and so may be digits or base64.
func (d *Decoder) debeziumDecimal(v *sql.Vector, text []byte) error {
	encoded := d.spec.decimals == "precise"
	if d.spec.decimals == "" && !bytes.HasSuffix(text, []byte("Infinity")) {
		encoded = d.isBase64(text)
		if encoded && looksNumeric(text) {
			if _, err := numeric.Parse(nil, text); err == nil {
				return fmt.Errorf("%q is both a number and base64: set the option %s to Debezium's, 'precise' or 'string'", text, OptionDecimals)
			}
		}
	}
	if !encoded {
		return d.parse(v, text)
	}
	_, scale, declared := v.Type.PrecisionScale()
	if !declared {
		return errors.New("a base64 decimal with no schema has no scale: declare the column as numeric(p, s) with the upstream scale")
	}
	return d.fromEncoded(v, text, Meaning{sense: decimal, size: scale})
}

var strictBase64 = base64.StdEncoding.Strict()

func (d *Decoder) isBase64(text []byte) bool {
	if bytes.IndexByte(text, '.') >= 0 {
		return false // This settles most decimals, and much sooner.
	}
	var err error
	d.octets, err = strictBase64.AppendDecode(d.octets[:0], text)
	return err == nil
}

func looksNumeric(text []byte) bool {
	return len(bytes.Trim(text, "0123456789+eE")) == 0
}

// fromBinary appends a string to a bytea column.
func (d *Decoder) fromBinary(v *sql.Vector, text []byte) (err error) {
	mode := d.spec.binary
	if mode == "" && d.Writer.Debezium && !bytes.HasPrefix(text, []byte(`\x`)) {
		mode = "bytes"
	}
	switch mode {
	case "":
		return d.parse(v, text)
	case "hex":
		d.octets, err = hex.AppendDecode(d.octets[:0], text)
	case "base64-url-safe":
		d.octets, err = base64.URLEncoding.AppendDecode(d.octets[:0], text)
	case "latin1":
		d.octets = d.octets[:0]
		for _, r := range string(text) {
			if d.octets = append(d.octets, byte(r)); r > 0xff {
				err = errors.New("a character is past U+00FF")
			}
		}
	default:
		d.octets, err = base64.StdEncoding.AppendDecode(d.octets[:0], text)
	}
	if err != nil {
		return fmt.Errorf("the value does not fit the option %s = '%s': %w", optionBinary, mode, err)
	}
	v.AppendBytes(d.octets)
	return nil
}
