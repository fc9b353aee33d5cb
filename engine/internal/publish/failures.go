package publish

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Readable waits until obj has reached the snapshot's epoch. It returns the error that a
// read of it must fail with: that of a failing row in it or in any view above which it is built.
func (s *Snapshot) Readable(ctx context.Context, obj *catalog.Object) error {
	if s.behind[obj.ID] == nil {
		return s.Failure(obj)
	}
	objects := s.upstream(obj)
	if err := s.await(ctx, objects); err != nil {
		return err
	}
	for _, o := range objects {
		if err := s.holderOf(o.ID).ownError(cmp.Or(s.Catalog.Get(o.ID), o)); err != nil {
			return err
		}
	}
	return nil
}

// Failure is Readable without the wait. A relation that lags is judged as far as it had come when the snapshot was made.
func (s *Snapshot) Failure(obj *catalog.Object) error {
	if len(s.failing) == 0 && len(s.Catalog.Jobs) == 0 {
		return nil
	}
	for _, o := range s.upstream(obj) {
		if err := s.ownError(o); err != nil {
			return err
		}
	}
	return nil
}

// Stopped reports whether a view's dataflow has stopped.
func (s *Snapshot) Stopped(id catalog.ID) bool { return s.failing[id] != nil }

// upstream returns obj and all that its definition names, directly or not.
func (s *Snapshot) upstream(obj *catalog.Object) []*catalog.Object {
	objects := []*catalog.Object{cmp.Or(s.Catalog.Get(obj.ID), obj)} // A subscription's query is in no catalog.
	seen := map[catalog.ID]bool{obj.ID: true}
	for i := 0; i < len(objects); i++ {
		for _, id := range append([]catalog.ID{objects[i].On}, objects[i].Depends...) {
			if o := s.Catalog.Get(id); o != nil && !seen[id] {
				objects, seen[id] = append(objects, o), true
			}
		}
	}
	return objects
}

func (s *Snapshot) ownError(obj *catalog.Object) error {
	broken, failing := s.failing[obj.ID]
	switch {
	case obj.Job != "":
		return s.jobError(obj)
	case broken != nil && obj.Upstream != nil:
		return broken
	case broken != nil && obj.Kind == catalog.Table:
		return broken.WithDetail("The ttl of table %q has stopped. No row is lost.", obj.Name).WithHint("Remove the cause, and restart the server.")
	case broken != nil && obj.Kind == catalog.Index:
		return broken.WithDetail("The index %q has stopped.", obj.Name).WithHint("Drop the index.")
	case broken != nil:
		again := "ALTER MATERIALIZED VIEW %s REBUILD"
		if obj.Kind == catalog.Sink {
			again = "ALTER SINK %s RESYNC"
		}
		return broken.WithDetail("The %s %q has stopped.", obj.Kind, obj.Name).WithHint("Remove the cause, and run "+again+".", obj.Name)
	case !failing || obj.Options["on_error"] == "skip":
		return nil
	}
	rows, err := s.Stored()
	if err != nil {
		return err
	}
	var row []sql.Value
	_, err = rows.Scan(systable.ViewErrors.ID, storage.Scan{Range: systable.OwnedBy(obj.ID), Limit: 1}, func(b *changelog.Batch) error {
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

// jobError returns the error that a read of a view on Flink must fail with, if any.
func (s *Snapshot) jobError(view *catalog.Object) error {
	fault := s.failing[view.ID]
	if job := s.Catalog.Jobs[view.Job]; job != nil && job.Fault != nil {
		fault = job.Fault
	}
	if fault == nil {
		return nil
	}
	return fault.WithDetail("The materialized view %q, which Flink computes, has stopped.", view.Name).
		WithHint("Unless the cause passes, drop the view and create it again.")
}
