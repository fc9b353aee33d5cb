package codec_test

import (
	"encoding/binary"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func TestOnlyBuiltInOIDsCanDisagreeInBinaryRecords(t *testing.T) {
	text, mood := sql.Text.Type(), sql.NewEnum(20000, "mood", "ok")
	for _, c := range []struct {
		field    sql.Type
		oid      uint32
		accepted bool
	}{
		{text, text.OID(), true},
		{text, 30000, true},
		{text, sql.Int4.Type().OID(), false},
		{mood, 30000, true},
		{mood, text.OID(), true},
	} {
		var data []byte
		for _, n := range []uint32{1, c.oid, uint32(len("ok"))} {
			data = binary.BigEndian.AppendUint32(data, n)
		}
		_, err := codec.ParseBinary(sql.Struct(sql.Field{Name: "f", Type: c.field}), append(data, "ok"...))
		if (err == nil) != c.accepted {
			t.Errorf("a field of type %s that is sent as %d gives the error %v", c.field, c.oid, err)
		}
	}
}
