package reshape

import (
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

func TestAColumnThatArrivedAsTextStaysText(t *testing.T) {
	text, inet := sql.Text.Type(), sql.Inet.Type()
	old := catalog.Shape{Columns: []catalog.ShapeColumn{{Name: "kept", Type: text, Native: "inet"}, {Name: "altered", Type: text, Native: "text"}}}
	now := catalog.Shape{Columns: []catalog.ShapeColumn{
		{Name: "kept", Type: inet, Native: "inet"}, {Name: "altered", Type: inet, Native: "inet"}, {Name: "added", Type: inet, Native: "inet"},
	}}
	fitted := newFitting(nil, &catalog.Object{Upstream: &catalog.Upstream{Shape: old}}, now, 0).new
	for name, want := range map[string]sql.Type{"kept": text, "altered": inet, "added": inet} {
		if got := fitted.Column(name).Type; got != want {
			t.Errorf("column %s is of type %s, want %s", name, got, want)
		}
	}
}
