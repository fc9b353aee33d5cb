// Package flink tests views with engine = 'flink': their translation and their
// jobs' lives against a mock gateway, and their answers on a real cluster.
package flink

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// A mockJob is a job that the mock has been given. It computes nothing.
type mockJob struct {
	id, state, fault, savepoint string
	settings                    map[string]string
	script                      string
	// slow keeps the job out of the list of jobs, and mute also leaves questions about it unanswered.
	slow, mute          bool
	checkpoint, dropped int
}

// A mock answers as Flink's SQL Gateway and job manager do.
type mock struct {
	*httptest.Server
	sync.Mutex
	sessions map[string]*mockSession
	opened   int
	jobs     []*mockJob
	// submissions counts those that were refused too, and listings the times that SHOW JOBS was run.
	submissions, listings int
	// down breaks every connection. refuse fails, and swallow leaves unanswered, the statements that start so.
	down            bool
	refuse, swallow string
}

type mockSession struct {
	settings map[string]string
	script   string
	rows     [][]string
	failure  string
	asked    bool
}

const trace = "<Exception on server side:\norg.apache.flink.SqlGatewayException: Failed to fetchResults.\n\tat a.b(C.java:1)\nCaused by: %s\n\tat d.e(F.java:2)\n\nEnd of exception on server side>"

func startMock(t *testing.T) *mock {
	m, mux := &mock{sessions: map[string]*mockSession{}}, http.NewServeMux()
	type object = map[string]any
	handle := func(pattern string, answer func(r *http.Request, s *mockSession) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			m.Lock()
			defer m.Unlock()
			session := m.sessions[r.PathValue("session")]
			if m.down || session == nil && r.PathValue("session") != "" {
				panic(http.ErrAbortHandler)
			}
			reply := answer(r, session)
			if reply == nil {
				w.WriteHeader(http.StatusNotFound)
			} else if reply["errors"] != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	handle("POST /v1/sessions", func(r *http.Request, _ *mockSession) object {
		var body struct{ Properties map[string]string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		m.opened++
		m.sessions[strconv.Itoa(m.opened)] = &mockSession{settings: body.Properties}
		return object{"sessionHandle": strconv.Itoa(m.opened)}
	})
	handle("GET /v1/sessions/{session}", func(*http.Request, *mockSession) object {
		host, port, _ := net.SplitHostPort(m.Listener.Addr().String())
		return object{"properties": object{"rest.address": host, "rest.port": port}}
	})
	handle("DELETE /v1/sessions/{session}", func(r *http.Request, _ *mockSession) object {
		delete(m.sessions, r.PathValue("session"))
		return object{"status": "CLOSED"}
	})
	handle("POST /v1/sessions/{session}/statements", func(r *http.Request, s *mockSession) object {
		var body struct{ Statement string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		if m.execute(s, body.Statement); m.swallow != "" && strings.HasPrefix(body.Statement, m.swallow) {
			m.down = true
		}
		return object{"operationHandle": "last"}
	})
	handle("GET /v1/sessions/{session}/operations/last/result/{page}", func(r *http.Request, s *mockSession) object {
		var data []object
		switch {
		case !s.asked:
			s.asked = true
			return object{"resultType": "NOT_READY"}
		case s.failure != "":
			return object{"errors": []string{"Internal server error.", fmt.Sprintf(trace, s.failure)}}
		case r.PathValue("page") != "0":
			return object{"resultType": "EOS"}
		}
		for _, row := range s.rows {
			data = append(data, object{"kind": "INSERT", "fields": row})
		}
		return object{"resultType": "PAYLOAD", "results": object{"data": data}}
	})
	handle("GET /jobs/{id}", func(r *http.Request, _ *mockSession) object {
		switch j := m.job(r.PathValue("id")); {
		case j == nil:
			return nil
		case j.mute:
			return object{"errors": []string{"Internal server error.", fmt.Sprintf(trace, "java.util.concurrent.TimeoutException")}}
		default:
			return object{"state": j.state, "vertices": []object{{"id": "only", "name": "GlobalWindowAggregate[7]"}}}
		}
	})
	handle("GET /jobs/{id}/checkpoints", func(r *http.Request, _ *mockSession) object {
		j := m.job(r.PathValue("id"))
		if j == nil {
			return nil
		}
		latest := object{"completed": object{"id": j.checkpoint, "trigger_timestamp": 1}, "savepoint": nil}
		if j.savepoint != "" {
			latest["savepoint"] = object{"trigger_timestamp": 2, "external_path": j.savepoint}
		}
		return object{"latest": latest}
	})
	handle("GET /jobs/{id}/exceptions", func(r *http.Request, _ *mockSession) object {
		entry := object{"timestamp": 0, "stacktrace": "an error from before the last checkpoint"}
		if j := m.job(r.PathValue("id")); j != nil && j.fault != "" {
			entry = object{"timestamp": 3, "stacktrace": fmt.Sprintf(trace, j.fault)}
		}
		return object{"exceptionHistory": object{"entries": []object{entry}}}
	})
	mux.HandleFunc("GET /jobs/{id}/vertices/only/subtasks/metrics", func(w http.ResponseWriter, r *http.Request) {
		metric := object{"id": "GlobalWindowAggregate[7].numLateRecordsDropped"}
		if r.FormValue("get") == metric["id"] {
			m.with(func() { metric["sum"] = m.job(r.PathValue("id")).dropped })
		}
		_ = json.NewEncoder(w).Encode([]object{metric})
	})
	m.Server = httptest.NewServer(mux)
	t.Cleanup(m.Close)
	return m
}

func (m *mock) job(id string) *mockJob {
	if i := slices.IndexFunc(m.jobs, func(j *mockJob) bool { return j.id == id }); i >= 0 {
		return m.jobs[i]
	}
	return nil
}

func (m *mock) execute(s *mockSession, statement string) {
	s.rows, s.failure, s.asked, s.script = nil, "", false, s.script+statement+"\n"
	switch {
	case m.refuse != "" && strings.HasPrefix(statement, m.refuse):
		s.failure = "java.lang.Exception: no good: " + strings.Join(strings.Fields(s.script[max(0, strings.Index(s.script, "jaas")):]), " ")
	case statement == "SHOW JOBS":
		m.listings++
		for _, j := range m.jobs {
			if !j.slow {
				s.rows = append(s.rows, []string{j.id, j.settings["pipeline.name"], j.state, "2025-01-01T00:00:00Z"})
			}
		}
	case strings.HasPrefix(statement, "INSERT"):
		id := s.settings["$internal.pipeline.job-id"]
		if m.submissions++; m.job(id) != nil {
			s.failure = "DuplicateJobSubmissionException: Job has already been submitted."
			return
		}
		m.jobs, s.rows = append(m.jobs, &mockJob{id: id, state: "RUNNING", settings: s.settings, script: s.script}), [][]string{{id}}
	case strings.HasPrefix(statement, "STOP JOB"):
		j := m.job(strings.Split(statement, "'")[1])
		if j == nil {
			s.failure = "org.apache.flink.runtime.messages.FlinkJobNotFoundException: Could not find Flink job"
			return
		}
		if j.state, s.rows = "CANCELED", [][]string{{"OK"}}; strings.HasSuffix(statement, "WITH SAVEPOINT") {
			j.state, j.savepoint = "FINISHED", "file:/savepoints/"+j.id
			s.rows = [][]string{{j.savepoint}}
		}
	}
}

func (m *mock) with(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// describe gives each job's state, parallelism, and the number of the job whose savepoint it began at.
func (m *mock) describe() (jobs []string) {
	m.Lock()
	defer m.Unlock()
	for _, j := range m.jobs {
		text := j.state + " " + j.settings["parallelism.default"]
		if from := j.settings["execution.state-recovery.path"]; from != "" {
			text += fmt.Sprintf(" from %d", slices.IndexFunc(m.jobs, func(j *mockJob) bool { return j.savepoint == from }))
		}
		jobs = append(jobs, text)
	}
	return jobs
}

// A bench is a server with a fake broker, a mock cluster and a source.
type bench struct {
	*server.Server
	t      *testing.T
	broker *kafka.Broker
	kafka  *kfake.Cluster
	flink  *mock
}

func newBench(t *testing.T) *bench {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	b := &bench{t: t, broker: &kafka.Broker{Addr: cluster.ListenAddrs()[0]}, kafka: cluster, flink: startMock(t)}
	b.Server = server.Start(t, engine.Options{FlinkGateway: b.flink.URL, Tuning: engine.Tuning{FlinkPoll: 10 * time.Millisecond}})
	b.Exec(`CREATE SOURCE events (id int, n bigint, price numeric(8,2), loose numeric, ratio float8, s text, doc jsonb, at timestamptz,
		WATERMARK FOR at AS at - INTERVAL '1 second') WITH (` + b.broker.CreateTopic(t, "events", 1) + ") FORMAT PLAIN ENCODE JSON")
	return b
}

// fails checks that a statement fails with the code, and that its message has the words.
func (b *bench) fails(statement, code, words string) {
	b.t.Helper()
	_, err := server.Query(b.t.Context(), b.Conn, statement)
	if server.Code(err) != code || !strings.Contains(err.Error(), words) {
		b.t.Errorf("%s\ngave %v, and not %s with %q", statement, err, code, words)
	}
}

// eventually waits until got returns want, in any order.
func eventually(t *testing.T, patience time.Duration, what string, got func() []string, want ...string) {
	t.Helper()
	slices.Sort(want)
	pause := 5 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		have := slices.Sorted(slices.Values(got()))
		if pause = min(2*pause, patience/500); slices.Equal(have, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: %s", what, difference(have, want))
		}
	}
}

// difference shows the first of the rows that only one of two sorted lists has.
func difference(have, want []string) string {
	counts := map[string]int{}
	for _, row := range have {
		counts[row]++
	}
	for _, row := range want {
		counts[row]--
	}
	var lines []string
	for _, row := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(have, want)))) {
		if counts[row] != 0 && len(lines) < 12 {
			lines = append(lines, fmt.Sprintf("%+d %s", counts[row], row))
		}
	}
	return fmt.Sprintf("%d rows where %d are expected\n%s", len(have), len(want), strings.Join(lines, "\n"))
}

func (b *bench) sees(query string, want ...string) {
	b.t.Helper()
	eventually(b.t, time.Minute, query, func() []string { return b.Rows(query) }, want...)
}

func (b *bench) hasJobs(want ...string) {
	b.t.Helper()
	eventually(b.t, time.Minute, "the cluster's jobs", b.flink.describe, want...)
}

// idle waits for the server to look at the cluster a few times.
func (b *bench) idle() {
	b.t.Helper()
	var target int
	b.flink.with(func() { target = b.flink.listings + 3 })
	eventually(b.t, time.Minute, "looks at the cluster", func() (due []string) {
		b.flink.with(func() { due = make([]string, max(0, target-b.flink.listings)) })
		return due
	})
}

// topic returns the changelog of the first job.
func (b *bench) topic() (name string) {
	b.flink.with(func() { name = b.flink.jobs[0].settings["pipeline.name"] })
	return name
}

// write does the first job's work. Each change is + or -, and a row's fields.
func (b *bench) write(changes ...string) {
	b.t.Helper()
	messages := make([]string, len(changes))
	for i, c := range changes {
		var fields []string
		for place, value := range strings.Fields(c[1:]) {
			fields = append(fields, fmt.Sprintf(`"f%d":%s`, place, value))
		}
		form := map[byte]string{'+': `{"before":null,"after":{%s},"op":"c"}`, '-': `{"before":{%s},"after":null,"op":"d"}`}[c[0]]
		messages[i] = fmt.Sprintf(form, strings.Join(fields, ","))
	}
	b.broker.Produce(b.t, b.topic(), 0, messages...)
}
