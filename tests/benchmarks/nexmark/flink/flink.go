// Package flink holds the Nexmark queries in Flink SQL, and times them on a
// Flink cluster inside one JVM. It needs JDK 17, 16 GB of memory, and
// micromamba unless FLINK_HOME is set.
package flink

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/conda"
)

const (
	// Version is the release of Flink.
	Version = "2.1.0"
	// KafkaConnector is the Maven artifact that a Job with a Broker needs among its Jars.
	KafkaConnector = "org.apache.flink:flink-sql-connector-kafka:4.0.1-2.0"
)

//go:embed *.sql config.properties Driver.java
var texts embed.FS

// throughputFlags suit a job whose pauses do not matter.
var throughputFlags = strings.Fields("-Xms10g -Xmx10g -Xmn2g -XX:MetaspaceSize=512m -XX:+UseParallelGC -XX:+UseTransparentHugePages")

var openedPackages = strings.Fields(`java.lang java.lang.reflect java.net java.io java.nio java.time java.text java.util
	java.util.concurrent java.util.concurrent.atomic java.util.concurrent.locks sun.nio.ch`)

// A Driver runs Flink SQL. Its methods may not be called concurrently.
type Driver struct {
	// Jars, unless empty, is a further class path.
	Jars string

	dir, classpath string
}

// Build compiles Driver.java in an empty folder, which also takes the files of its runs.
func Build(ctx context.Context, dir string) (*Driver, error) {
	jars, err := install(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, texts); err != nil {
		return nil, err
	}
	classes := filepath.Join(dir, "classes")
	if _, err := output(exec.CommandContext(ctx, "javac", "-proc:none", "-cp", jars, "-d", classes, filepath.Join(dir, "Driver.java"))); err != nil {
		return nil, err
	}
	services := filepath.Join(classes, "META-INF", "services")
	if err := os.MkdirAll(services, 0o750); err != nil {
		return nil, err
	}
	d := &Driver{dir: dir, classpath: classes + string(filepath.ListSeparator) + jars}
	return d, os.WriteFile(filepath.Join(services, "org.apache.flink.metrics.reporter.MetricReporterFactory"), []byte("Driver$Probe\n"), 0o600)
}

// install returns a class path of Flink's jars.
func install(ctx context.Context) (string, error) {
	if home := os.Getenv("FLINK_HOME"); home != "" {
		return filepath.Join(home, "lib", "*"), nil
	}
	prefix, err := conda.Install(ctx, "flink-"+Version, "apache-flink-libraries="+Version)
	if err != nil {
		return "", fmt.Errorf("FLINK_HOME is not set: %w", err)
	}
	found, err := filepath.Glob(filepath.Join(prefix, "lib", "python*", "site-packages", "pyflink", "lib"))
	if err != nil || len(found) == 0 {
		return "", fmt.Errorf("no Flink in %s: remove it and run again", prefix)
	}
	return filepath.Join(found[0], "*"), nil
}

// Command returns a JVM that runs the scripts, one after the other. Each
// setting is key=value, and takes the place of any in config.properties.
func (d *Driver) Command(ctx context.Context, javaFlags, settings []string, scripts ...string) (*exec.Cmd, error) {
	// What the last JVM left is of no more use, and may be gigabytes.
	work := filepath.Join(d.dir, "work")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o750)); err != nil {
		return nil, err
	}
	classpath := d.classpath
	if d.Jars != "" {
		classpath += string(filepath.ListSeparator) + d.Jars
	}
	args := append([]string{"-cp", classpath, "-Djava.io.tmpdir=" + work}, javaFlags...)
	for _, name := range openedPackages {
		args = append(args, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	args = append(args, "Driver", filepath.Join(d.dir, "config.properties"), "execution.checkpointing.dir=file://"+filepath.Join(work, "checkpoints"))
	return exec.CommandContext(ctx, "java", slices.Concat(args, settings, []string{"--"}, scripts)...), nil
}

// A Job says how a query is run.
type Job struct {
	// Backend is the state backend: hashmap, which is the default, or rocksdb.
	Backend string
	// Broker, unless empty, is the address of the Kafka broker that is read in place of the files.
	Broker string
	// WarmUps counts the untimed runs, over the first fifth of the events, and Repeats the timed ones.
	WarmUps, Repeats int
	// Limit, unless zero, stops a run that takes longer.
	Limit time.Duration
}

// Time runs a query into a blackhole in one JVM, and returns the net runtimes of the timed jobs.
func (d *Driver) Time(ctx context.Context, j Job, data *workload.Data, q workload.Query) ([]workload.Timing, error) {
	warmUp, err := data.WarmUp()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat(slices.Repeat([]*workload.Data{warmUp}, j.WarmUps), slices.Repeat([]*workload.Data{data}, j.Repeats))
	scripts := make([]string, len(inputs))
	for i, input := range inputs {
		if scripts[i], err = j.script(input, q); err != nil {
			return nil, err
		}
	}
	settings := []string{"state.backend.type=" + cmp.Or(j.Backend, "hashmap"), fmt.Sprint("driver.limit-millis=", j.Limit.Milliseconds())}
	cmd, err := d.Command(ctx, throughputFlags, settings, scripts...)
	if err != nil {
		return nil, err
	}
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	runs, reports := make([]workload.Timing, len(inputs)), json.NewDecoder(bytes.NewReader(out))
	for i, input := range inputs {
		var r report
		if err := reports.Decode(&r); err != nil {
			return nil, fmt.Errorf("read the driver's report: %w\n%s", err, out)
		}
		if err := r.check(input, q); err != nil {
			return nil, err
		}
		runs[i] = r.Timing
	}
	return runs[j.WarmUps:], nil
}

// A report is what the driver prints after a run.
type report struct {
	workload.Timing
	Events, Rows, LateRows int
}

func (r report) check(data *workload.Data, q workload.Query) error {
	switch events := data.Read(q); {
	case r.Unfinished && r.Events > 0:
		return nil
	case r.Events != events || r.LateRows > 0:
		return fmt.Errorf("wrong result: %d of %d events were read, and %d were late", r.Events, events, r.LateRows)
	}
	return q.CheckSink(r.Rows, data.Final[q.Name])
}

var fileOptions = regexp.MustCompile(`'connector' = 'filesystem', 'format' = 'json', 'path' = '\$\{input\}/(\w+)'`)

// script returns the tables' definitions and the query, and readies the files that they name.
func (j Job) script(data *workload.Data, q workload.Query) (string, error) {
	schema, err := texts.ReadFile("schema.sql")
	if err != nil {
		return "", err
	}
	query, err := texts.ReadFile(q.Name + ".sql")
	if err != nil {
		return "", err
	}
	script := string(schema) + string(query)
	if j.Broker != "" {
		return fileOptions.ReplaceAllString(script, KafkaOptions(j.Broker, data.Topic("${1}"))+", 'scan.bounded.mode' = 'latest-offset'"), nil
	}
	input := filepath.Join(data.Dir, "flink-input")
	for _, table := range q.Tables {
		if err := deal(data.File(table), filepath.Join(input, table)); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(script, "${input}", "file://"+strings.ReplaceAll(input, "'", "''")), nil
}

// KafkaOptions returns the options of a table that reads a topic of JSON from its start.
func KafkaOptions(broker, topic string) string {
	return "'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', " +
		"'topic' = '" + topic + "', 'properties.bootstrap.servers' = '" + broker + "'"
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, &stderr)
	}
	return out, nil
}
