package provision

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

// outside stands for the other end of the sinks.
type outside struct {
	Ledger
	t       *testing.T
	removed []string
}

func (o *outside) undoOf(thing string) Undo {
	return func(context.Context) error {
		o.removed = append(o.removed, thing)
		return nil
	}
}

// begin starts a commit that makes one thing.
func (o *outside) begin(connector, thing string) *Commit {
	c := o.Begin()
	if err := c.Make(o.t.Context(), connector, func() (Undo, error) { return o.undoOf(thing), nil }); err != nil {
		o.t.Fatal(err)
	}
	return c
}

// end ends a commit, and checks all that has been removed so far.
func (o *outside) end(c *Commit, succeeded bool, removed ...string) {
	o.t.Helper()
	if err := c.End(o.t.Context(), succeeded); err != nil || !slices.Equal(o.removed, removed) {
		o.t.Fatalf("got %v, with %q removed, want %q", err, o.removed, removed)
	}
}

func TestTheLastOfTwoFailuresRemovesAll(t *testing.T) {
	o := &outside{t: t}
	first, second := o.begin("kafka", "a"), o.begin("kafka", "b")
	o.end(first, false)
	o.end(second, false, "b", "a")
}

func TestASuccessKeepsWhatItMayUse(t *testing.T) {
	for _, firstSucceeds := range []bool{false, true} {
		o := &outside{t: t}
		first, second := o.begin("kafka", "a"), o.begin("kafka", "b")
		o.end(first, firstSucceeds)
		o.end(second, !firstSucceeds)
		o.end(o.begin("kafka", "later"), false, "later")
	}
}

func TestWhatWasMadeInPartIsRemoved(t *testing.T) {
	o := &outside{t: t}
	c, refused := o.Begin(), errors.New("refused")
	if err := c.Make(t.Context(), "kafka", func() (Undo, error) { return o.undoOf("part"), refused }); !errors.Is(err, refused) {
		t.Fatalf("got %v", err)
	}
	o.end(c, false, "part")
}

func TestConnectorsAreApart(t *testing.T) {
	o := &outside{t: t}
	topic, folder := o.begin("kafka", "topic"), o.begin("file", "folder")
	o.end(folder, true)
	o.end(topic, false, "topic")
}

func TestNothingIsMadeDuringARemoval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &outside{t: t}
		failing, removal := o.Begin(), make(chan error)
		if err := failing.Make(t.Context(), "kafka", func() (Undo, error) { return func(context.Context) error { return <-removal }, nil }); err != nil {
			t.Fatal(err)
		}
		ended, begun := make(chan error, 1), make(chan *Commit, 1)
		go func() { ended <- failing.End(t.Context(), false) }()
		synctest.Wait()
		go func() { begun <- o.begin("kafka", "next") }()
		synctest.Wait()
		if len(begun) > 0 {
			t.Error("a commit has not waited for the removal")
		}
		refused := errors.New("refused")
		removal <- refused
		if err := <-ended; !errors.Is(err, refused) {
			t.Errorf("the removal gave %v", err)
		}
		o.end(<-begun, false, "next")
	})
}
