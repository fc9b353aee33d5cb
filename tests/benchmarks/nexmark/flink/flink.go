// Package flink times Flink SQL on a cluster inside one JVM, and holds the Nexmark
// queries in that dialect. It needs JDK 17, 16 GB of memory, and micromamba unless FLINK_HOME is set.
//
//	flink.go    the JVM, which runs Driver.java with config.properties
//	nexmark.go  the runs of a Nexmark query
//	deal.go     files for each of Flink's readers
package flink

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/conda"
)

const (
	// Version is the release of Flink.
	Version = "2.1.0"
	// KafkaConnector is the Maven artifact that a Job with a Broker needs among its Jars.
	KafkaConnector = "org.apache.flink:flink-sql-connector-kafka:4.0.1-2.0"
)

//go:embed *.sql config.properties *.java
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
	javac := exec.CommandContext(ctx, "javac", "-proc:none", "-cp", jars, "-d", classes, filepath.Join(dir, "Driver.java"), filepath.Join(dir, "DigestSink.java"))
	if _, err := output(javac); err != nil {
		return nil, err
	}
	services := filepath.Join(classes, "META-INF", "services")
	if err := os.MkdirAll(services, 0o750); err != nil {
		return nil, err
	}
	d := &Driver{dir: dir, classpath: classes + string(filepath.ListSeparator) + jars}
	return d, errors.Join(
		os.WriteFile(filepath.Join(services, "org.apache.flink.metrics.reporter.MetricReporterFactory"), []byte("Driver$Probe\n"), 0o600),
		os.WriteFile(filepath.Join(services, "org.apache.flink.table.factories.Factory"), []byte("DigestSink\n"), 0o600),
	)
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

// A Report is what the driver prints after a run.
type Report struct {
	workload.Timing
	// Events counts the changes that left the sources, and Rows those that reached the sink.
	Events, Rows, LateRows int
	// Digest is that of the result, under the setting driver.sink=digest. The query's one column is then its summand.
	Digest workload.Digest
}

// Run is Command for a JVM that is set for throughput. It waits for the JVM, and returns a report for each script.
func (d *Driver) Run(ctx context.Context, settings []string, scripts ...string) ([]Report, error) {
	cmd, err := d.Command(ctx, throughputFlags, settings, scripts...)
	if err != nil {
		return nil, err
	}
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	reports, lines := make([]Report, len(scripts)), json.NewDecoder(bytes.NewReader(out))
	for i := range reports {
		if err := lines.Decode(&reports[i]); err != nil {
			return nil, fmt.Errorf("read the driver's report: %w\n%s", err, out)
		}
	}
	return reports, nil
}

// TopicOptions returns the options, but for the format, of a table that reads a topic from its start.
func TopicOptions(broker, topic string) string {
	return "'connector' = 'kafka', 'scan.startup.mode' = 'earliest-offset', " +
		"'topic' = '" + topic + "', 'properties.bootstrap.servers' = '" + broker + "'"
}

// FullTopicOptions is TopicOptions for a table that ends with the last record that the topic has now.
func FullTopicOptions(broker, topic string) string {
	return TopicOptions(broker, topic) + ", 'scan.bounded.mode' = 'latest-offset'"
}

// Path returns a folder's path as it is written between the quotes of an option.
func Path(dir string) string { return "file://" + strings.ReplaceAll(dir, "'", "''") }

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, &stderr)
	}
	return out, nil
}
