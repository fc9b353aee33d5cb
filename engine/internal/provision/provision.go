// Package provision decides when what was made outside for new sinks, such as their topics, is removed again.
//
// A commit that finds a topic there cannot tell that another commit has just made it, and may yet fail. So commits that
// overlap and have sinks of one connector form a group. What they made is removed when the last ends, if all have failed.
package provision

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// An Undo removes what has been made.
type Undo = func(context.Context) error

// A Ledger knows what the commits that are under way have made. The zero value is ready, and may be used concurrently.
type Ledger struct {
	mu sync.Mutex
	// groups has them by the name of their connector.
	groups map[string]*group
}

// A group's fields are guarded by its ledger's mutex.
type group struct {
	commits int
	// used says that one of the commits has succeeded.
	used  bool
	undos []Undo
	// gone is closed when the last commit has left, and has removed what was to be removed.
	gone chan struct{}
}

// A Commit is one transaction's part in a ledger. It belongs to one goroutine, which must End it.
type Commit struct {
	ledger *Ledger
	groups map[string]*group
}

// Begin returns a commit that has made nothing yet.
func (l *Ledger) Begin() *Commit { return &Commit{ledger: l, groups: map[string]*group{}} }

// Make calls provide, which makes what a sink of the named connector lacks. Its Undo is kept even if it fails.
func (c *Commit) Make(ctx context.Context, connector string, provide func() (Undo, error)) error {
	for c.groups[connector] == nil {
		g, joined := c.ledger.join(connector)
		if joined {
			c.groups[connector] = g
			break
		}
		select {
		case <-g.gone:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	undo, err := provide()
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	g := c.groups[connector]
	g.undos = append(g.undos, undo)
	return err
}

// End leaves the commit's groups. Where it is the last and none has succeeded, it removes what they have made.
func (c *Commit) End(ctx context.Context, succeeded bool) (failures error) {
	for connector, g := range c.groups {
		if last := c.ledger.leave(g, succeeded); !last {
			continue
		}
		if !g.used {
			for _, undo := range slices.Backward(g.undos) {
				failures = errors.Join(failures, undo(ctx))
			}
		}
		c.ledger.forget(connector)
	}
	return failures
}

// join adds a commit to a connector's group, unless the last one has left that already.
func (l *Ledger) join(connector string) (_ *group, joined bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g := l.groups[connector]
	switch {
	case g == nil:
		if l.groups == nil {
			l.groups = map[string]*group{}
		}
		g = &group{gone: make(chan struct{})}
		l.groups[connector] = g
	case g.commits == 0:
		return g, false
	}
	g.commits++
	return g, true
}

func (l *Ledger) leave(g *group, succeeded bool) (last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g.commits--
	g.used = g.used || succeeded
	return g.commits == 0
}

func (l *Ledger) forget(connector string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.groups[connector].gone)
	delete(l.groups, connector)
}
