package flink

import (
	"bytes"
	"fmt"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/server"
)

// The tests of this file are parts of TestOnARealCluster.

// stops waits until reads of a view fail with the words.
func (s *site) stops(t *testing.T, view, words string) {
	t.Helper()
	eventually(t, patience, "a read of "+view, func() []string {
		_, err := server.Query(t.Context(), s.conn, "SELECT * FROM "+view)
		if err != nil && strings.Contains(err.Error(), words) {
			return nil
		}
		return []string{fmt.Sprint("error: ", err, "; status: ", s.rows(t, "SELECT status, error FROM weir.views WHERE name = '"+view+"'"))}
	})
}

// retention deletes messages that a job has yet to read, while it has no machine.
func (s *site) retention(t *testing.T) {
	s.rows(t, "CREATE SOURCE brief (n int) WITH ("+s.broker.CreateTopic(t, "brief", 1)+") FORMAT PLAIN ENCODE JSON")
	s.broker.Produce(t, "brief", 0, `{"n":1}`)
	defer s.rows(t, "DROP SOURCE brief CASCADE")
	s.create(t, "passed", "SELECT n FROM brief", 1)
	s.agree(t, "passed", true)
	s.rows(t, "DROP MATERIALIZED VIEW passed_local")
	s.withoutMachines(func() {
		s.broker.Produce(t, "brief", 0, `{"n":2}`, `{"n":3}`)
		var start kadm.Offsets
		start.AddOffset("brief", 0, 2, -1)
		if _, err := kadm.NewClient(s.broker.Client(t)).DeleteRecords(t.Context(), start); err != nil {
			t.Fatal(err)
		}
	})
	s.stops(t, "passed", "no longer in their topic")
}

// lateAfterRestart writes a late row to an idle partition while the job has no machine.
func (s *site) lateAfterRestart(t *testing.T) {
	s.rows(t, "CREATE SOURCE dozing (at timestamptz, WATERMARK FOR at AS at) WITH ("+s.broker.CreateTopic(t, "dozing", 2)+", idle_timeout = '5 seconds') FORMAT PLAIN ENCODE JSON")
	defer s.rows(t, "DROP SOURCE dozing CASCADE")
	s.rows(t, `CREATE MATERIALIZED VIEW woken WITH (engine = 'flink', checkpoint_interval = '1 second') AS
		SELECT count(*) FROM TUMBLE(dozing, at, INTERVAL '1 minute') GROUP BY window_end EMIT ON WINDOW CLOSE`)
	const early, later = `{"at":"2024-01-01T00:00:10Z"}`, `{"at":"2024-01-01T00:05:00Z"}`
	s.broker.Produce(t, "dozing", 0, early)
	eventually(t, patience, "the window", func() []string {
		s.broker.Produce(t, "dozing", 0, later)
		return s.rows(t, "SELECT * FROM woken")
	}, "1")
	s.withoutMachines(func() { s.broker.Produce(t, "dozing", 1, early) })
	eventually(t, patience, "a record of the row, or a stop", func() []string {
		return s.rows(t, "SELECT EXISTS (SELECT FROM weir.late_rows WHERE view = 'woken') OR error LIKE 'rows are lost%' FROM weir.views WHERE name = 'woken'")
	}, "t")
	t.Log(s.rows(t, "SELECT status, error FROM weir.views WHERE name = 'woken'"))
}

// withoutMachines runs f while the cluster has no task manager.
func (s *site) withoutMachines(f func()) {
	for _, manager := range s.cluster.TaskManagers {
		manager.Kill()
	}
	f()
	for _, manager := range s.cluster.TaskManagers {
		manager.Start()
	}
}

// impatientGateway returns the URL of a gateway that gives jobs a transaction timeout of a second.
func impatientGateway(t *testing.T, gateway string) string {
	target, err := url.Parse(gateway)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		if r.Out.Body != nil {
			body, _ := io.ReadAll(r.Out.Body)
			r.Out.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("'900000'"), []byte("'001000'"))))
		}
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// timeout has Kafka abort a transaction that a checkpoint then counts as written.
func (s *site) timeout(t *testing.T) {
	restart := func(gateway string) {
		s.weir.Kill()
		s.gateway = gateway
		s.start()
	}
	restart(impatientGateway(t, s.cluster.Gateway))
	s.rows(t, "CREATE SOURCE slow (n int) WITH ("+s.broker.CreateTopic(t, "slow", 1)+") FORMAT PLAIN ENCODE JSON")
	s.rows(t, "CREATE MATERIALIZED VIEW aborted WITH (engine = 'flink', checkpoint_interval = '25 seconds') AS SELECT count(*) FROM slow GROUP BY n")
	restart(s.cluster.Gateway)
	defer s.rows(t, "DROP SOURCE slow CASCADE")
	eventually(t, patience, "the job", func() []string { return s.rows(t, "SELECT status FROM weir.views WHERE name = 'aborted'") }, "running")
	job := s.rows(t, "SELECT job_id FROM weir.views WHERE name = 'aborted'")[0]
	eventually(t, patience, "a checkpoint", func() []string {
		var checkpoints struct{ Counts struct{ Completed int } }
		s.cluster.Get(t, "/jobs/"+job+"/checkpoints", &checkpoints)
		return []string{fmt.Sprint(checkpoints.Counts.Completed > 0)}
	}, "true")
	s.broker.Produce(t, "slow", 0, `{"n":1}`)
	s.stops(t, "aborted", "changes are lost")
}
