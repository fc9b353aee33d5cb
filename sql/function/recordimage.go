package function

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

func init() {
	for op, o := range comparisons {
		register("Comparison", def("*"+op+"(record, record) bool", call2(func(c *Call, a, b []byte) (int64, error) {
			order, err := compareImages(c, a, b)
			return o.holds(order), err
		})))
	}
	register("Comparison", def("btrecordimagecmp(record, record) int4", call2(func(c *Call, a, b []byte) (int64, error) {
		order, err := compareImages(c, a, b)
		return int64(order), err
	})))
}

// compareImages orders records by the binary forms of their fields, with NULL last. So 1.0 differs from 1.00, and json can be compared.
func compareImages(c *Call, a, b []byte) (order int, _ error) {
	images := stateOf[[2][]byte](c)
	for column := 1; order == 0 && len(a) > 0 && len(b) > 0; column++ {
		var x, y record.Field
		x, a = record.Cut(a)
		y, b = record.Cut(b)
		switch {
		case x.Type.Base() != y.Type.Base() || x.OID != y.OID:
			return 0, sql.Errorf(sql.DatatypeMismatch, "cannot compare dissimilar column types at record column %d", column)
		case x.Value.Null || y.Value.Null:
			order = cmp.Compare(boolWord(x.Value.Null), boolWord(y.Value.Null))
		default:
			images[0] = codec.AppendBinary(images[0][:0], x.Type, x.Value)
			images[1] = codec.AppendBinary(images[1][:0], y.Type, y.Value)
			order = bytes.Compare(images[0], images[1])
		}
	}
	if order == 0 && len(a)+len(b) > 0 {
		return 0, sql.Errorf(sql.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	}
	return order, nil
}
