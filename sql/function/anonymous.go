package function

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/record"
)

// RecordAs gives an anonymous record the call's type, which is the STRUCT of a column definition list.
const RecordAs = "record as columns(record)"

func init() {
	register("", def(RecordAs+" any", call1(func(c *Call, value []byte) ([]byte, error) {
		if _, err := fieldsOfAnonymous(value, c.Type); err != nil {
			return nil, err
		}
		return record.Build(c.Buffer(), c.Type, record.Values(nil, value)...), nil
	})))
}

// fieldsOfAnonymous returns the fields that a record's value describes. If t is
// the STRUCT of a column definition list, they must have its types, though not its names.
func fieldsOfAnonymous(value []byte, t sql.Type) ([]sql.Field, error) {
	mismatch := sql.Errorf(sql.DatatypeMismatch, "function return row and query-specified return row do not match")
	has, wanted := slices.Collect(record.Fields(value)), t.Fields()
	if t.IsComposite() && len(has) != len(wanted) {
		return nil, mismatch.WithDetail("Returned row contains %d attributes, but query expects %d.", len(has), len(wanted))
	}
	fields := make([]sql.Field, len(has))
	for i, f := range has {
		fields[i] = sql.Field{Name: string(f.Name), Type: f.Type}
		switch {
		case !t.IsComposite() && f.OID != 0:
			return nil, sql.Unsupported("filling a field of a user-defined type in an anonymous record").WithHint("Cast the record to a composite type.")
		case !t.IsComposite():
		case !isReadableAs(f, wanted[i].Type):
			return nil, mismatch.WithDetail("Returned type %s at ordinal position %d, but query expects %s.", f.Type.Base(), i+1, wanted[i].Type.Base())
		default:
			fields[i].Type = wanted[i].Type
		}
	}
	return fields, nil
}

// isReadableAs reports whether a field's value is one of type t as it stands.
func isReadableAs(f record.Field, t sql.Type) bool {
	isText := func(t sql.Type) bool { return t.Is(sql.Text) || t.Is(sql.Varchar) }
	return cmp.Or(f.OID, f.Type.OID()) == t.OID() || isText(f.Type) && isText(t) && !t.IsDomain()
}
