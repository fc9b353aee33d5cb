package core

import (
	"cmp"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A row for which an expression fails is always left out of its view, and
// counted in ViewErrors until it is retracted. The option on_error only decides
// whether reads go past that count, so changing it needs no work.

// Readable returns the error that a read of obj must fail with: that of a
// failing row in it or in any view above which it is built.
func (s *Snapshot) Readable(obj *catalog.Object) error {
	if len(s.failing) == 0 && len(s.Catalog.Jobs) == 0 {
		return nil
	}
	seen := map[catalog.ID]bool{}
	for queue := []catalog.ID{obj.ID}; len(queue) > 0; queue = queue[1:] {
		o := s.Catalog.Get(queue[0])
		if len(seen) == 0 {
			o = cmp.Or(o, obj) // a subscription's query is in no catalog
		}
		if o == nil || seen[o.ID] {
			continue
		}
		seen[o.ID] = true
		if err := s.ownError(o); err != nil {
			return err
		}
		queue = append(append(queue, o.Depends...), o.On)
	}
	return nil
}

func (s *Snapshot) ownError(obj *catalog.Object) error {
	broken, failing := s.failing[obj.ID]
	switch {
	case obj.Job != "":
		return s.jobError(obj)
	case broken != nil && obj.Kind == catalog.Table:
		return broken.WithDetail("The ttl of table %q has stopped. No row is lost.", obj.Name).WithHint("Remove the cause, and restart the server.")
	case broken != nil:
		again := "ALTER MATERIALIZED VIEW %s REBUILD"
		if obj.Kind == catalog.Sink {
			again = "ALTER SINK %s RESYNC"
		}
		return broken.WithDetail("The %s %q has stopped.", obj.Kind, obj.Name).WithHint("Remove the cause, and run "+again+".", obj.Name)
	case !failing || obj.Options["on_error"] == "skip":
		return nil
	}
	var row []sql.Value
	_, err := s.rows.Scan(ViewErrors.ID, storage.Scan{Range: ownedBy(obj.ID), Limit: 1}, func(b *changelog.Batch) error {
		row = b.Row(0)
		return nil
	})
	if err != nil {
		return err
	}
	alter := "MATERIALIZED VIEW"
	if obj.Kind == catalog.Sink {
		alter = "SINK"
	}
	return sql.Errorf(sql.Code(row[1].Bytes), "%s", row[2].Bytes).
		WithDetail("An expression of the %s %q fails for a row of its input; weir.view_errors counts such rows.", obj.Kind, obj.Name).
		WithHint("Correct or delete the row, or leave such rows out with ALTER %s %s SET (on_error = 'skip').", alter, obj.Name)
}

// countFailure records that weight more rows fail in a node's dataflow.
func (s *sequencer) countFailure(n *node, code sql.Code, message string, weight int64) error {
	b := changelog.NewBatch(ViewErrors.Types(), 1)
	b.AppendValues(weight, sql.WordValue(int64(n.obj.ID)), sql.TextValue(string(code)), sql.TextValue(message))
	if n.Errors += weight; n.Errors == 0 || n.Errors == weight {
		s.shown.failing = nil
	}
	return s.nodes[ViewErrors.ID].rows.Apply(b)
}
