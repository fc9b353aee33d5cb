package pgcdc

import (
	"fmt"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
)

// A position is an LSN. That of a stream goes on with its witness, after a semicolon.

// A witness is the last transaction that the server has sent before a position. The zero value is none.
//
// A server that has been put back to a copy of its disk has its identity and its slot still, and its log soon
// grows past the position again. But that log lacks the witness, or has other transactions after it.
type witness struct {
	commit pglogrepl.LSN
	// time is that of the commit, as the protocol gives it.
	time uint64
}

func positionOf(lsn pglogrepl.LSN) upstream.Position { return upstream.Position(lsn.String()) }

func (w witness) positionAt(lsn pglogrepl.LSN) upstream.Position {
	return upstream.Position(fmt.Sprintf("%s; %d %d", lsn, uint64(w.commit), w.time))
}

// lsnOf returns zero for the empty position.
func lsnOf(p upstream.Position) pglogrepl.LSN {
	lsn, _ := pglogrepl.ParseLSN(p.Shown())
	return lsn
}

func witnessOf(p upstream.Position) (w witness) {
	_, text, _ := strings.Cut(string(p), ";")
	_, _ = fmt.Sscan(text, (*uint64)(&w.commit), &w.time) // It is absent until there has been a stream.
	return w
}

func (d *database) Covers(a, b upstream.Position) bool { return lsnOf(a) >= lsnOf(b) }

// A replay checks the log from where a slot has been confirmed up to the position that a stream starts at.
type replay struct {
	until pglogrepl.LSN
	// wanted is the last transaction that the stretch must have, and found the last that it has had so far.
	wanted, found witness
}

func newReplay(confirmed pglogrepl.LSN, from upstream.Position) *replay {
	r := &replay{until: lsnOf(from)}
	if w := witnessOf(from); w.commit >= confirmed {
		r.wanted = w
	}
	return r
}

// verdict comes once the stream has reached the end of the stretch.
func (r *replay) verdict() error {
	if r.found == r.wanted {
		return nil
	}
	return upstream.Lost("the server's log before %s is not the one that was applied: it has lost commits, or has been restored", r.until)
}
