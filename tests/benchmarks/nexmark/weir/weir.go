// Package weir holds the Nexmark queries in Weir's dialect, and times them on a server process.
package weir

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/process"
)

//go:embed *.sql
var texts embed.FS

// A Job says how a query is run.
type Job struct {
	Binary string
	// Flags are further flags of weir serve.
	Flags []string
	// Stored makes the result a materialized view, which is checked in full. A blackhole keeps only a count to check.
	Stored bool
	// Broker, unless empty, is the address of the Kafka broker that is read in place of the files.
	Broker string
	// SinkTopic, unless empty, is the topic on the Broker that takes the result in place of a blackhole.
	SinkTopic string
}

// Time runs a query on a new server, from CREATE until a FLUSH returns. The processor time is the whole process's.
func (j Job) Time(ctx context.Context, data *workload.Data, q workload.Query) (t workload.Timing, err error) {
	folder, err := os.MkdirTemp("", "nexmark")
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	var log bytes.Buffer
	server, err := process.Serve(ctx, j.Binary, &log, append([]string{"--data", folder, "--files", data.Dir}, j.Flags...)...)
	if err == nil {
		t.Seconds, err = j.Drive(ctx, server.URL, data, q)
		usage, unread := server.Usage()
		t.PeakBytes, err = usage.PeakBytes, errors.Join(err, unread, server.Stop())
	}
	if err != nil {
		return t, fmt.Errorf("%w\n%s", err, &log)
	}
	t.CPUSeconds = server.CPU().Seconds()
	return t, nil
}

var fileOptions = regexp.MustCompile(`connector = 'file', path = '(\w+)\.jsonl'`)

// statements returns the SQL that declares the sources, and that which starts the query.
func (j Job) statements(data *workload.Data, q workload.Query) (schema, create string, err error) {
	sources, err := texts.ReadFile("schema.sql")
	if err != nil {
		return "", "", err
	}
	if schema = string(sources); j.Broker != "" {
		schema = fileOptions.ReplaceAllString(schema, j.topicOptions(data.Topic("${1}")))
	}
	text, err := texts.ReadFile(q.Name + ".sql")
	query := strings.TrimRight(string(text), ";\n")
	if j.Stored {
		return schema, "CREATE MATERIALIZED VIEW result AS\n" + query, err
	}
	sink := "WITH (connector = 'blackhole')"
	if j.SinkTopic != "" {
		sink = "WITH (" + j.topicOptions(j.SinkTopic) + ") FORMAT PLAIN ENCODE JSON"
	}
	return schema, "CREATE SINK result AS\n" + query + "\n" + sink, err
}

func (j Job) topicOptions(topic string) string {
	return "connector = 'kafka', topic = '" + topic + "', properties.bootstrap.server = '" + j.Broker + "'"
}

// Drive is Time for a server that is running, and has no relations yet.
func (j Job) Drive(ctx context.Context, url string, data *workload.Data, q workload.Query) (seconds float64, err error) {
	schema, create, err := j.statements(data, q)
	if err != nil {
		return 0, err
	}
	conn, err := pgx.Connect(ctx, url+"&default_query_exec_mode=simple_protocol")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	if _, err := conn.Exec(ctx, schema); err != nil {
		return 0, err
	}
	began := time.Now()
	for _, statement := range []string{create, "FLUSH"} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return 0, err
		}
	}
	seconds = time.Since(began).Seconds()
	return seconds, j.check(ctx, conn, q, data.Answers[q.Name])
}

func (j Job) check(ctx context.Context, conn *pgx.Conn, q workload.Query, want workload.Digest) error {
	var got workload.Digest
	if j.Stored {
		if err := conn.QueryRow(ctx, q.DigestQuery("result")).Scan(&got.Rows, &got.Sum); err != nil {
			return err
		}
		return got.Check(want)
	}
	if err := conn.QueryRow(ctx, "SELECT rows FROM weir.sinks").Scan(&got.Rows); err != nil {
		return err
	}
	return q.CheckSink(got.Rows, want)
}
