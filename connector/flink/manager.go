package flink

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A Manager is the REST interface of the gateway's job manager. The gateway tells neither of a job's errors nor of its checkpoints.
type Manager struct {
	gateway *Gateway
	url     *url.URL
}

// Manager returns the job manager that the gateway is configured with.
func (g *Gateway) Manager(ctx context.Context) (*Manager, error) {
	var config struct{ Properties map[string]string }
	err := g.inSession(ctx, askTime, map[string]string{}, func(ctx context.Context, session *url.URL) error {
		return g.call(ctx, http.MethodGet, session, nil, &config)
	})
	if err != nil {
		return nil, err
	}
	host, scheme := cmp.Or(config.Properties["rest.address"], config.Properties["jobmanager.rpc.address"]), "http"
	switch ip := net.ParseIP(host); {
	case host == "":
		return nil, sql.Errorf(sql.ConnectionFailure, "the SQL Gateway's configuration has no rest.address")
	case host == "localhost" || ip.IsLoopback() || ip.IsUnspecified():
		host = g.url.Hostname()
	}
	if config.Properties["security.ssl.rest.enabled"] == "true" {
		scheme = "https"
	}
	return &Manager{g, &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, cmp.Or(config.Properties["rest.port"], "8081"))}}, nil
}

func (m *Manager) get(ctx context.Context, job *catalog.Job, path string, query url.Values, reply any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*dialTime, sql.Errorf(sql.ConnectionFailure, "Flink at %s did not answer", m.url.Host))
	defer cancel()
	to := m.url.JoinPath("jobs", ID(job), path)
	to.RawQuery = query.Encode()
	return m.gateway.call(ctx, http.MethodGet, to, nil, reply)
}

// State asks about one run. The state is empty only if the job manager says that it has no such job.
func (m *Manager) State(ctx context.Context, job *catalog.Job) (State, error) {
	var details struct{ State State }
	err := m.get(ctx, job, "", nil, &details)
	switch {
	case errors.As(err, new(notFound)):
		return "", nil
	case err == nil && details.State == "":
		return "", m.gateway.misunderstood()
	default:
		return details.State, err
	}
}

// Health is what the job manager knows of a job's run.
type Health struct {
	// Fault is the last error, unless a checkpoint has been completed since.
	Fault string
	// Kind says what that error means for the view.
	Kind FaultKind
	// Checkpoint is the number of the last checkpoint that was completed or restored.
	Checkpoint int64
	// Savepoint is where the last savepoint is, unless a checkpoint has been completed since.
	Savepoint string
}

// Health asks about a job's run.
func (m *Manager) Health(ctx context.Context, job *catalog.Job) (h Health, err error) {
	type checkpoint struct {
		ID    int64
		Began int64  `json:"trigger_timestamp"`
		Path  string `json:"external_path"`
	}
	var (
		checkpoints struct {
			Latest struct{ Completed, Savepoint, Restored checkpoint }
		}
		failures struct {
			ExceptionHistory struct {
				// Entries has the newest first.
				Entries []struct {
					Stacktrace string
					Timestamp  int64
				}
			}
		}
	)
	if err := m.get(ctx, job, "checkpoints", nil, &checkpoints); err != nil {
		return h, err
	}
	if err := m.get(ctx, job, "exceptions", nil, &failures); err != nil {
		return h, err
	}
	latest := checkpoints.Latest
	h.Checkpoint = max(latest.Completed.ID, latest.Restored.ID)
	if latest.Savepoint.Began >= latest.Completed.Began {
		h.Savepoint = latest.Savepoint.Path
	}
	if entries := failures.ExceptionHistory.Entries; len(entries) > 0 && entries[0].Timestamp > latest.Completed.Began {
		h.Fault, h.Kind = redact(job, rootCause(entries[0].Stacktrace)), faultKind(entries[0].Stacktrace)
	}
	return h, nil
}
