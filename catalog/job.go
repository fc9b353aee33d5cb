package catalog

import "maps"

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
	// Restored says that the job came from a backup and has not been taken over, so that it may
	// be another server's. It is as its view's, and stays set when the view is dropped.
	Restored bool `json:"restored,omitempty"`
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
