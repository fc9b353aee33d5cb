package connector_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

func TestPanicInADecoderStopsOnlyItsSource(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte("not JSON\n"+`{"id":1}`+"\n"+`{"id":2}`+"\n"), 0o600))
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	// The expression takes a bigint for text, which no planner would let it, and so indexes what is not there.
	broken, err := expr.Call("upper", expr.Column(0, sql.Text.Type()))
	must(t, err)
	obj := source("connector", "file", "path", "in.jsonl", "on_error", "skip")
	obj.Columns = append(obj.Columns, catalog.Column{Name: "loud", Type: sql.Text.Type(), Computed: broken})

	f := follow(t, obj, connector.ReadOptions{Files: root, BatchRows: 1, Decoders: 3})
	rows, err := f.rest()
	wantError(t, err, sql.InternalError, "internal error")
	wantRows(t, rows)
	if len(f.dead) != 1 {
		t.Errorf("the dead letters before the panic are %v", f.dead)
	}

	obj.Columns = obj.Columns[:1]
	wantRows(t, follow(t, obj, connector.ReadOptions{Files: root, From: f.position}).flush(), "1", "2")
}
