package benchmarks

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/weirdb/weir/tests/benchmarks/onejoin"
	"github.com/weirdb/weir/tests/benchmarks/report"
)

// BenchmarkOneJoin compares 50 different aggregates over one join with the first of them
// alone: the time of the same changes, and the size of the store after them, tables included.
func BenchmarkOneJoin(b *testing.B) {
	w := onejoin.New(*joinOrders)
	measure(b, strconv.Itoa(len(w.Views)), func(b *testing.B, r *report.Result) {
		run := func(views []onejoin.View, seconds, disk report.Measure) {
			d := startWeir(b)
			defer d.stop()
			d.createOverJoin(w, views)
			r.Add(seconds, d.timed(w.Changes...)+d.awaitViews())
			r.Add(disk, float64(d.storeBytes())/1e6)
			check(b, d.checkOverJoin(views))
		}
		for range *repeats {
			run(w.Views[:1], report.OneView, report.OneViewDiskMB)
			run(w.Views, report.Weir, report.DiskMB)
		}
	})
}

// createOverJoin makes the tables and some of the views, and stores all that, so that none of it is left for the changes to do.
func (d *database) createOverJoin(w *onejoin.Workload, views []onejoin.View) {
	for _, statement := range w.Setup {
		d.query("%s", statement)
	}
	for _, view := range views {
		d.query("CREATE MATERIALIZED VIEW %s AS %s", view.Name, view.Query)
	}
	d.query("CHECKPOINT")
}

func (d *database) checkOverJoin(views []onejoin.View) (err error) {
	for _, view := range views {
		got, _ := d.answer("TABLE " + view.Name)
		err = errors.Join(err, sameRows(view.Name, got, view.Rows))
	}
	return err
}

func TestOneJoinViewsHaveTheirRowsOnlyAfterTheChanges(t *testing.T) {
	d, w := embedWeir(t, ""), onejoin.New(onejoin.MinOrders)
	// Every sixth view is enough to meet each measure, and groupings from both tables.
	var views []onejoin.View
	for six := range slices.Chunk(w.Views, 6) {
		views = append(views, six[0])
	}
	d.createOverJoin(w, views)
	for _, view := range views {
		if d.checkOverJoin([]onejoin.View{view}) == nil {
			t.Errorf("the changes do nothing to %s", view.Name)
		}
	}
	d.timed(w.Changes...)
	check(t, d.checkOverJoin(views))
}
