// Package quota shares an amount of memory among statements and transactions.
package quota

import (
	"sync/atomic"

	"github.com/weirdb/weir/sql"
)

// small is what each claim may hold outside its pool, so that no large statement makes a small one fail.
const small = 256 << 10

// A Pool is the memory that claims share. It is safe for concurrent use.
type Pool struct {
	// Limit gives way to a claim whose own is higher.
	Limit int64
	used  atomic.Int64
}

// A Claim is the memory of one holder. It belongs to one goroutine at a time.
type Claim struct {
	// Pool may be nil, for a claim that shares with no other.
	Pool  *Pool
	Limit int64
	held  int64
}

// Held returns the size of the claim.
func (c *Claim) Held() int64 { return c.held }

// Grow adds to the claim, or fails with 53200.
func (c *Claim) Grow(bytes int64) error {
	if c.held+bytes > c.Limit {
		return sql.Errorf(sql.OutOfMemory, "the statement needs more than %d kB of memory", c.Limit>>10).
			WithHint("Make it read fewer rows, or raise the setting query_memory.")
	}
	if !c.take(bytes, 1) {
		return sql.Errorf(sql.OutOfMemory, "out of memory").
			WithDetail("Other statements and open transactions hold the rest of the %d kB that all share.", c.Pool.Limit>>10).
			WithHint("Try again when they have ended, or raise --memory.")
	}
	return nil
}

// Spare adds to the claim only if that leaves half of its limit and of the
// pool. It is for a holder that can do without, by spilling.
func (c *Claim) Spare(bytes int64) bool { return c.held+bytes <= c.Limit/2 && c.take(bytes, 2) }

func (c *Claim) take(bytes, divisor int64) bool {
	if shared := max(c.held+bytes, small) - max(c.held, small); shared > 0 && c.Pool != nil {
		if c.Pool.used.Add(shared) > max(c.Pool.Limit, c.Limit)/divisor {
			c.Pool.used.Add(-shared)
			return false
		}
	}
	c.held += bytes
	return true
}

// Shrink gives some of the claim back.
func (c *Claim) Shrink(bytes int64) {
	if shared := max(c.held, small) - max(c.held-bytes, small); shared > 0 && c.Pool != nil {
		c.Pool.used.Add(-shared)
	}
	c.held -= bytes
}

// Release gives all of the claim back. It may then grow again.
func (c *Claim) Release() { c.Shrink(c.held) }
