package loop

import (
	"cmp"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/storage"
)

// Options configures the database. Only Storage.Dir is required, and no other but Batch changes an answer.
type Options struct {
	Storage storage.Options
	// SecretKey, unless empty, encrypts the stored secrets in place of the data folder's own key.
	SecretKey string
	// Files is the folder that file connectors stay beneath.
	Files     *os.Root
	Now       func() time.Time
	Logger    *slog.Logger
	Workers   int
	BatchRows int
	// CheckpointInterval is how much step time passes between checkpoints. It bounds recovery.
	CheckpointInterval time.Duration
	// StepTime is how long a step waits for a view. One that takes longer lags.
	StepTime time.Duration
	// DirtyBytes is how much changed state starts a checkpoint. At twice as much, sources wait.
	DirtyBytes int64
	// KeyBytes, if positive, stops a view in which an operator needs more memory for one key.
	KeyBytes int64
	// SnapshotBytes is how much memory old snapshots may keep alive.
	SnapshotBytes int64
	// Batch, in a new folder, keeps every window open until Finish, so that no row is late.
	Batch bool
}

func (o Options) withDefaults() Options {
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.BatchRows = cmp.Or(o.BatchRows, changelog.BatchRows)
	o.CheckpointInterval = cmp.Or(o.CheckpointInterval, 1500*time.Millisecond)
	o.StepTime = cmp.Or(o.StepTime, time.Second)
	o.DirtyBytes = cmp.Or(o.DirtyBytes, 256<<20)
	o.SnapshotBytes = cmp.Or(o.SnapshotBytes, 256<<20)
	return o
}

// MinStepBytes is the least that StepBytes returns.
const MinStepBytes = 256 << 10

// StepBytes bounds the decoded messages in one step, which sources share equally,
// and in each source's queue. It follows DirtyBytes so that an ordinary step does not spill.
func (o Options) StepBytes() int { return min(o.KeyedStepBytes(), 16<<20) }

// KeyedStepBytes takes the place of StepBytes for a backlog of changes to keyed tables. The larger a step of
// those is, the more of them cancel.
func (o Options) KeyedStepBytes() int { return int(min(max(o.DirtyBytes/4, MinStepBytes), 64<<20)) }

// Env returns what a connector needs of the server.
func (o Options) Env() connector.Env { return connector.Env{Files: o.Files} }
