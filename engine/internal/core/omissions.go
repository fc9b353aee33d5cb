package core

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// omissions counts the input that has been left out since the database was opened.
// The logs of rejected messages cannot tell that: they are bounded, and outlive the process.
type omissions struct {
	mu      sync.Mutex
	tallies map[omission]*tally
}

// An omission is one way in which a relation's input is left out.
type omission struct {
	relation string
	// format describes it, given the relation's name, the count and the first cause.
	format string
}

type tally struct {
	count int64
	first string
}

// The formats of omissions.
const (
	omittedDeadLetters = "%[1]s has %[2]d in weir.dead_letters, the first because of: %[3]s"
	omittedOnRereading = "%[1]s has %[2]d that a query could not decode, the first because of: %[3]s"
	omittedLate        = "%[1]s has %[2]d in weir.late_rows"
	omittedLateDropped = "%[1]s has %[2]d that came late"
	omittedFile        = "%[1]s: %[3]s"
)

func (o *omissions) add(obj *catalog.Object, format string, count int64, cause string) {
	if count == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	key := omission{obj.Name, format}
	if o.tallies == nil {
		o.tallies = map[omission]*tally{}
	}
	if o.tallies[key] == nil {
		o.tallies[key] = &tally{first: cause}
	}
	o.tallies[key].count += count
}

// addDeadLetters counts the messages of a chunk that could not be decoded.
func (o *omissions) addDeadLetters(obj *catalog.Object, chunk *connector.Chunk) {
	if len(chunk.DeadLetters) > 0 {
		o.add(obj, omittedDeadLetters, int64(len(chunk.DeadLetters)), chunk.DeadLetters[0].Error)
	}
}

// addLate counts rows of a source or table that a view has left out.
func (o *omissions) addLate(obj *catalog.Object, rows int) {
	if policy.Of(obj).DropLate {
		o.add(obj, omittedLateDropped, int64(rows), "")
	} else {
		o.add(obj, omittedLate, int64(rows), "")
	}
}

// addWarnings counts a reader's warnings, if each tells of input that it could not read.
func (o *omissions) addWarnings(obj *catalog.Object, warnings []*sql.Error) {
	if connector.TraitsOf(obj).WarnsOfUnread && len(warnings) > 0 {
		o.add(obj, omittedFile, int64(len(warnings)), warnings[0].Message)
	}
}

func (o *omissions) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tallies = nil
}

func (o *omissions) describe() (lines []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key, t := range o.tallies {
		lines = append(lines, fmt.Sprintf(key.format, key.relation, t.count, t.first))
	}
	return lines
}

// undecoded counts the messages that a private reader of a source could not decode. No log gets those.
type undecoded struct {
	count int64
	first connector.DeadLetter
}

func (u *undecoded) add(chunk *connector.Chunk) {
	if u.count == 0 && len(chunk.DeadLetters) > 0 {
		u.first = connector.DeadLetter{Offset: chunk.DeadLetters[0].Offset, Error: chunk.DeadLetters[0].Error}
	}
	u.count += int64(len(chunk.DeadLetters))
}

// report counts them as omissions, and returns what to tell the client who had the source read.
func (u *undecoded) report(obj *catalog.Object, o *omissions) []*sql.Error {
	if u.count == 0 {
		return nil
	}
	o.add(obj, omittedOnRereading, u.count, u.first.Error)
	return []*sql.Error{sql.Errorf(sql.Warning, "source %q: messages that could not be decoded were left out: %d", obj.Name, u.count).
		WithDetail("The first is at position %d: %s", u.first.Offset, u.first.Error)}
}

// Omissions describes, in order, the input that has been left out since the database
// was opened, and that which its sources cannot read now.
func (c *Core) Omissions(ctx context.Context) ([]string, error) {
	var sources []*target
	var lines []string
	err := c.do(ctx, func(s *sequencer) error {
		for _, n := range s.sources {
			sources = append(sources, &target{obj: n.obj, reader: n.source.reader})
			if _, fault, _ := s.sourceState(n); fault != "" {
				lines = append(lines, n.obj.Name+": "+fault)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, t := range sources {
		for _, problem := range connector.Unread(ctx, t.obj, t.reader, connector.Env{Files: c.options.Files}) {
			lines = append(lines, t.obj.Name+": "+problem)
		}
	}
	lines = append(lines, c.omissions.describe()...)
	slices.Sort(lines)
	return slices.Compact(lines), context.Cause(ctx)
}
