package catalog

import (
	"encoding/json"
	"maps"

	"github.com/weirdb/weir/sql"
)

// A Job is a Flink job that computes a view. It is immutable once in a Catalog.
//
// It enters the catalog before it is submitted and stays until it has been
// cancelled, so whenever the server stops, no job runs that it will not find.
type Job struct {
	// Name is also that of the changelog's topic.
	Name string `json:"name"`
	// Topic holds the options that reach the changelog's topic.
	Topic map[string]string `json:"topic"`
	// Statements is the Flink SQL, and Secrets lists what must not be shown of it.
	Statements []string `json:"statements"`
	Secrets    []string `json:"secrets,omitempty"`
	// Interval is the time between checkpoints, in milliseconds.
	Interval int64 `json:"interval"`
	Run      Run   `json:"run"`
	// Starts says where the job begins in each input. A job whose Statements say so themselves has none.
	Starts []JobStart `json:"starts,omitempty"`
	// Fields says, for each input in Avro, how the job reads each column: by which field's name, and in which unit of time.
	Fields map[ID]map[string]string `json:"fields,omitempty"`
	// Fault, unless nil, is why reads of the view fail. Damaged says that the view lacks changes, so that the fault is final.
	Fault   *sql.Error `json:"fault,omitempty"`
	Damaged bool       `json:"damaged,omitempty"`
	// Restored says that the job came from a backup and has not been taken over, so that it may
	// be another server's. It is as its view's, and stays set when the view is dropped.
	Restored bool `json:"restored,omitempty"`
}

// A JobStart holds the offsets at which a Job begins to read a topic, and the consumer group from which it takes them.
type JobStart struct {
	// Topic holds the options that reach the topic.
	Topic   map[string]string `json:"topic"`
	Group   string            `json:"group"`
	Offsets map[int32]int64   `json:"offsets,omitempty"`
	// Landmark identifies the topic's log as it was at some time while the job ran. Only the connector reads it.
	Landmark json.RawMessage `json:"landmark,omitempty"`
}

// A Run is one submission of a Job. Each change of parallelism makes another.
type Run struct {
	Number      int `json:"number"`
	Parallelism int `json:"parallelism"`
	// Savepoint is the state that the run starts from, and Offset the changelog's end at that point.
	Savepoint string `json:"savepoint,omitempty"`
	Offset    int64  `json:"offset,omitempty"`
	// Planned is when the run was decided on, in seconds from 1970.
	Planned int64 `json:"planned"`
	// Accepted says that Flink has had the run, and Stopping that it may have been asked to stop with a savepoint.
	Accepted bool `json:"accepted,omitempty"`
	Stopping bool `json:"stopping,omitempty"`
}

// PutJob adds j, or replaces the job with its name.
func (c *Catalog) PutJob(j *Job) {
	jobs := map[string]*Job{}
	maps.Copy(jobs, c.Jobs)
	jobs[j.Name], c.Jobs = j, jobs
}

// RemoveJob forgets a job.
func (c *Catalog) RemoveJob(name string) {
	c.Jobs = maps.Clone(c.Jobs)
	delete(c.Jobs, name)
}
