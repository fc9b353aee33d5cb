package graph

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/storage"
)

// A Lane is the progress of a node that lags. Its inputs' changes wait in backlogs, and it takes them at its own pace.
// Every reader of such a node lags too.
type Lane struct {
	// Applied is the epoch that the node's rows and state are as of.
	Applied changelog.Epoch `json:"applied"`
	// Backlogs gives the id of the log of each input's changes. A table's own input is under its own id.
	Backlogs map[catalog.ID]catalog.ID `json:"backlogs"`
	// Recorded is the last epoch that any backlog has a record of.
	Recorded changelog.Epoch `json:"recorded,omitempty"`
	// Goal is an epoch at which the node's lagging inputs must all end a step, so that it can end one there.
	Goal Stop `json:"goal"`
	// NoStopBefore is the first epoch at which the node may end a step. Its inputs do not agree with each other before that.
	NoStopBefore changelog.Epoch `json:"noStopBefore,omitempty"`
	// Now is the time of the node's last step, and WaitingSince about that of the oldest record that it has yet to take.
	Now          int64 `json:"now,omitempty"`
	WaitingSince int64 `json:"waitingSince,omitempty"`

	// Shown is the epoch through which the node's log may be read. What the lane has done after it would
	// be done again after a crash, perhaps in other steps, and so must not reach a sink or subscriber.
	Shown changelog.Epoch `json:"-"`
	// Saving says how far the node's last step has got on its way into a checkpoint.
	Saving Saving `json:"-"`
	// Cancel, unless nil, ends the run that is under way.
	Cancel context.CancelFunc `json:"-"`
	// Heard gives, for each input that is being fed, the number of the last change that has been taken.
	Heard map[catalog.ID]changelog.Epoch `json:"-"`
	// Unstopped is the size of the records since the last Stop that all lanes share.
	Unstopped int `json:"-"`
}

// Saving is a stage on the way into a checkpoint.
type Saving int

// The stages.
const (
	Saved Saving = iota
	Unsaved
	Cut
)

// A Stop is an epoch at which a lane ends a step. The epochs between two stops are merged.
type Stop struct {
	Epoch changelog.Epoch `json:"epoch"`
	Now   int64           `json:"now"`
	// Flush says that the step makes EMIT EVERY let go of what it holds.
	Flush bool `json:"flush,omitempty"`
}

// AppliedThrough returns the epoch that the node is as of, given the newest one.
func (n *Node) AppliedThrough(newest changelog.Epoch) changelog.Epoch {
	if n.Lane == nil {
		return newest
	}
	return n.Lane.Applied
}

// BacklogBytes returns the size of the changes that a node which lags has yet to take.
func (n *Node) BacklogBytes(store *storage.Store) (size int64) {
	if n.Lane == nil {
		return 0
	}
	for _, owner := range n.Lane.Backlogs {
		size += store.Log(owner).Bytes()
	}
	return size
}

// A Build is what the machine knows of a node that is not in the catalog: one that is being filled, or a subscribed query.
// Nothing of such a node is journalled, and a start discards whatever it has stored.
type Build struct {
	// Feed supplies the rows that came before the node.
	Feed Feed
	// Eager makes the sources that the node reads run.
	Eager bool
	// Replaces, unless zero, is the view or sink whose place the node is to take.
	Replaces catalog.ID
	// Discard throws the node's output away. DiscardAfter, unless zero, stops the storing of its rows after that epoch.
	Discard      bool
	DiscardAfter changelog.Epoch
	// Possible returns why the node can no longer join a catalog, if there is a reason.
	Possible func(*catalog.Catalog) error
	// Catalog, unless nil, describes the node's inputs in place of the present one, which may lack them.
	Catalog *catalog.Catalog
	// Readable says that the node is an arrangement which has been filled, for other nodes that are being built.
	Readable bool
	// Told counts the changes that the node has passed on while it was being fed. Such a
	// node makes many steps in one epoch, so its readers' backlogs go by these numbers.
	Told changelog.Epoch
	// Failure is why the node was given up.
	Failure error
}

// A Feed gives a new node the rows that came before it, a slice for each step of its lane.
type Feed interface {
	// Active reports whether the node's steps still need the feed.
	Active() bool
	// Next is called on the engine's loop before each such step.
	Next() Slice
	// RowsRead may be called at any time.
	RowsRead() int64
}

// A Slice is a feed's part in one step.
type Slice struct {
	// Ready says that the step is worth making even if the backlogs are empty.
	Ready bool
	// Add is called on the lane's goroutine. It adds the slice's rows to the step, and takes out the changes that a later slice will meet.
	// It is nil if the node must make no step.
	Add func(context.Context, *compute.Step) error
	// Done is called on the loop if the step was begun, whatever became of it.
	Done func()
}

// Feeding reports whether the node is being given earlier rows.
func (n *Node) Feeding() bool { return n.Build != nil && n.Build.Feed.Active() }

// HasUnheard reports whether an input that is being fed has passed on a change which the node has yet to take.
func (n *Node) HasUnheard() bool {
	return slices.ContainsFunc(n.Inputs, func(input *Node) bool { return input.Feeding() && input.Build.Told > n.Lane.Heard[input.ID()] })
}
