package flow

import (
	"math"

	"github.com/weirdb/weir/sql"
)

// Tables spill, and batches are small. What is left is the memory in which an
// operator works on one key: a partition, a session, a top or a collected
// group. The operator declares that here, and past the limit its circuit fails.

// A footprint is what one operator has declared.
type footprint struct {
	// declared is the most so far. Buffers keep their size, so it does not fall.
	declared int
	// sealing is set during Seal, and hasTurn while the operator holds the circuit's turn.
	sealing, hasTurn bool
}

// Share returns how much an operator may gather, on every worker at once, before it should spill.
func (c *Circuit) Share() int {
	if c.MaxBytes <= 0 {
		return math.MaxInt
	}
	return int(c.MaxBytes) / (4 * max(c.Workers, 2))
}

// Afford returns an error if the operator may not hold so many bytes outside its tables.
// It also polls, since a loop that gathers a key's rows emits nothing.
func (in *Instance) Afford(bytes int) error {
	if err := in.Poll(); err != nil {
		return err
	}
	if bytes <= in.declared {
		return nil
	}
	return in.declare(bytes)
}

func (in *Instance) declare(bytes int) error {
	switch {
	case in.Claim != nil:
		if err := in.Claim.Grow(int64(bytes - in.declared)); err != nil {
			return err
		}
	case in.MaxBytes > 0 && int64(bytes) > in.MaxBytes:
		return sql.Errorf(sql.OutOfMemory, "the %s operator needs more than %d kB of memory for one key, and --memory allows no more",
			in.Node.Op.Name(), in.MaxBytes>>10)
	case bytes > in.Share() && in.sealing && !in.hasTurn:
		// Workers take turns at large keys. One that is sealing holds no lock, so it can wait.
		in.turn.Lock()
		in.hasTurn = true
	}
	in.declared = bytes
	return nil
}

// Roomy reports whether an operator that could spill may hold so many bytes instead.
func (in *Instance) Roomy(bytes int) bool {
	if in.Claim == nil || bytes <= in.declared {
		return true
	}
	if !in.Claim.Spare(int64(bytes - in.declared)) {
		return false
	}
	in.declared = bytes
	return true
}

// Vacate says that an operator of an ad-hoc query has let go of all that it has declared.
func (in *Instance) Vacate() {
	if in.Claim != nil {
		in.Claim.Shrink(int64(in.declared))
	}
	in.declared = 0
}

// sealed ends an operator's Seal, and frees the buffers that a large key has grown.
func (in *Instance) sealed() {
	if in.sealing = false; in.Claim != nil || in.declared <= in.Share() {
		return
	}
	if in.renew(); in.hasTurn {
		in.hasTurn = false
		in.turn.Unlock()
	}
}

// renew replaces an operator by a new one over the same tables, which hold all
// that matters between steps. An Alarm stays, since it knows when it is due.
func (in *Instance) renew() {
	if in.declared = 0; in.stage.alarms != nil {
		return
	}
	op, err := in.construct(in)
	if err != nil {
		in.fail(err)
		return
	}
	in.stage.shards[in.Shard].op = op
}

// noteBulk records that a stage has had so many rows in one step.
func (c *Circuit) noteBulk(st *Stage, rows int) {
	if rows > st.bulk && rows >= c.BatchRows {
		c.bulk, st.bulk = c.bulk+rows-st.bulk, rows
	}
}

// noteWide records that a stage has handled a batch of so many bytes. Workers call it at the same time.
func (st *Stage) noteWide(c *Circuit, bytes int) {
	for old := st.wide.Load(); int64(bytes) > old; old = st.wide.Load() {
		if st.wide.CompareAndSwap(old, int64(bytes)) {
			c.wide.Add(int64(bytes) - old)
		}
	}
}

// Buffered estimates the bytes that operators keep, for use again, from the largest steps since the last Shed.
func (c *Circuit) Buffered() int64 {
	const rowBytes = 128
	return int64(c.bulk)*rowBytes + c.wide.Load()*int64(c.Workers)
}

// Shed frees what Buffered counts. It runs between steps.
func (c *Circuit) Shed() {
	c.ctx = nil // A constructor may evaluate expressions, and the last step's context may have ended.
	for _, st := range c.stages {
		wide := st.wide.Swap(0)
		if st.bulk == 0 && wide == 0 {
			continue
		}
		for i := range st.shards {
			st.shards[i].instance.renew()
		}
		for _, exchanges := range st.exchanges {
			for i := range exchanges {
				exchanges[i].waiting = nil
			}
		}
		st.bulk = 0
	}
	c.bulk = 0
	c.wide.Store(0)
}

// affordFailures bounds the distinct messages of a step, which may quote a value from every row.
func (w *worker) affordFailures() error {
	const failureBytes = 256
	if c := w.circuit; c.MaxBytes > 0 && int64(len(w.failures)*c.Workers)*failureBytes > c.MaxBytes {
		return sql.Errorf(sql.OutOfMemory, "the rows of one step fail with more distinct messages than fit in %d kB of memory", c.MaxBytes>>10)
	}
	return nil
}
