package build

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
)

// smallTail is the size of a tail that the loop may work through itself.
const smallTail = 256 << 10

// maxRounds is how often a job works through a tail by itself. One that is still not small grows as fast as that.
const maxRounds = 8

// A tail is the changes of a node since a job took a snapshot of its rows.
type tail struct {
	follower *graph.Follower
	// The changes after read, through marked, are the next to be worked through.
	read, marked changelog.Epoch
}

// follow is for the loop. It starts a tail that lasts as long as the job. The node must not be in a step of a feed.
func (j *Job) follow(n *graph.Node) *tail {
	t := &tail{follower: &graph.Follower{Log: j.newLog()}}
	n.Followers = append(n.Followers, t.follower)
	j.cleanups = append(j.cleanups, func() error {
		n.Followers = slices.DeleteFunc(n.Followers, func(f *graph.Follower) bool { return f == t.follower })
		return nil
	})
	return t
}

// mark is for the loop. It sets all that has come aside for take, and returns its size.
func (t *tail) mark() int64 {
	t.follower.Log.Trim(t.read)
	t.marked = t.follower.Last
	return t.follower.Log.Bytes()
}

// take yields the changes that have been set aside.
func (t *tail) take(ctx context.Context, yield func(*changelog.Batch) error) error {
	after := t.read
	t.read = t.marked
	return t.follower.Log.Read(after, t.marked, func(_ changelog.Epoch, b *changelog.Batch) error { return cmp.Or(context.Cause(ctx), yield(b)) })
}
