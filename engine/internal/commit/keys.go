package commit

import (
	"cmp"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// DuplicateKey returns the error for a row whose key is taken in obj, a table or unique index.
func DuplicateKey(obj *catalog.Object, b *changelog.Batch, row int) *sql.Error {
	constraint := obj.Name
	if obj.Kind != catalog.Index {
		constraint = cmp.Or(obj.PrimaryKey, obj.Name+"_pkey")
	}
	return sql.Errorf(sql.UniqueViolation, "duplicate key value violates unique constraint %q", constraint).
		WithDetail("Key %s already exists.", DescribeKey(obj, b, row))
}

// DescribeKey returns a row's key as PostgreSQL shows it: (a, b)=(1, 2).
func DescribeKey(obj *catalog.Object, b *changelog.Batch, row int) string {
	var values []string
	for _, c := range obj.Key {
		text := "null"
		if v := b.Columns[c].Value(row); !v.Null {
			text = string(codec.AppendText(nil, obj.Columns[c].Type, v, time.UTC))
		}
		values = append(values, text)
	}
	return "(" + strings.Join(indexing.KeyTexts(obj), ", ") + ")=(" + strings.Join(values, ", ") + ")"
}
