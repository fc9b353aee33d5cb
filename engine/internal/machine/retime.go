package machine

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/systable"
)

// retime brings the position and the event time of a table or source into line with its next definition.
func (a nodes) retime(n *graph.Node, next *catalog.Object) error {
	if next.Kind != catalog.Table && next.Kind != catalog.Source {
		return nil
	}
	redirected := graph.Redirected(n.Object, next) && !connector.KeepsPosition(n.Object, next)
	otherColumn := graph.TimeColumn(n.Object) != graph.TimeColumn(next)
	if redirected {
		n.Position = graph.StartingProgress().Position
	}
	switch {
	case !eventtime.KeepsTime(next):
		n.Clock, n.Frontiers = nil, nil
	case otherColumn:
		n.Clock, n.Frontiers = eventtime.NewClock(), nil
	case redirected:
		// The views keep their state, so the windows that have closed stay closed.
		watermark := n.Clock.Watermark
		n.Clock = eventtime.NewClock()
		n.Clock.Watermark = watermark
	}
	if n.Frontiers != nil && next.Watermark.Lateness > n.Object.Watermark.Lateness {
		n.Sealed = max(n.Sealed, n.Frontiers[eventtime.Column(n.Object)].Seal)
	}
	if n.Frontiers != nil {
		n.Frontiers = eventtime.FrontiersAt(next, n.Clock.Watermark)
	}
	if !redirected && !otherColumn {
		return nil
	}
	return a.forgetDecisions(n)
}

// forgetDecisions discards what the wall clock has decided about a source's messages.
func (a nodes) forgetDecisions(source *graph.Node) error {
	for _, reader := range source.Readers {
		if err := a.m.system.Forget(systable.RaiseDecisions, systable.OwnedFor(reader.ID(), source.ID())); err != nil {
			return err
		}
	}
	return a.m.system.Forget(systable.ClockDecisions, systable.OwnedBy(source.ID()))
}
