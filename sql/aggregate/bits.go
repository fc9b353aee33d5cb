package aggregate

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

func init() {
	collect("bit_and(bit) bit", foldBits(function.AndBits))
	collect("bit_or(bit) bit", foldBits(function.OrBits))
	collect("bit_xor(bit) bit", foldBits(function.XorBits))
}

// foldBits combines a group's bit strings, which must all have one length.
func foldBits(combine func(dst, a, b []byte) ([]byte, error)) func(group) (sql.Value, error) {
	return func(g group) (_ sql.Value, err error) {
		result := sql.Null
		for i := range g.rows {
			switch v := g.args[0].Value(i); {
			case v.Null:
			case result.Null:
				result = sql.Value{Bytes: append(g.buffer, v.Bytes...)}
			default:
				if result.Bytes, err = combine(result.Bytes[:0], result.Bytes, v.Bytes); err != nil {
					return sql.Null, err
				}
			}
		}
		return result, nil
	}
}
