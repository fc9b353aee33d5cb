// Package debezium runs Debezium under Kafka Connect for tests.
package debezium

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/maven"
)

// Version is the release of Debezium that tests run.
const Version = "3.3.1.Final"

const workerProperties = `bootstrap.servers=%s
listeners=http://%s
offset.storage.file.filename=%s
offset.flush.interval.ms=%d
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
plugin.discovery=service_load
`

// A Worker is a standalone Kafka Connect with one connector.
type Worker struct {
	*maven.Program
	t           testing.TB
	broker, dir string
}

// Connect starts a worker with the connector for a kind of database, "postgres" or "mysql", whose properties
// are given. Offsets are stored seldom enough that a kill makes Debezium repeat events.
func Connect(t testing.TB, b *kafka.Broker, database, properties string) *maven.Program {
	t.Helper()
	w := NewWorker(t, b, database, properties)
	w.StartStoringEvery(3 * time.Second)
	return w.Program
}

// NewWorker is Connect, but does not start the worker.
func NewWorker(t testing.TB, b *kafka.Broker, database, properties string) *Worker {
	t.Helper()
	classpath := maven.Classpath(t, "io.debezium:debezium-connector-"+database+":"+Version, "org.apache.kafka:connect-runtime:"+kafka.Version,
		"org.apache.kafka:connect-json:"+kafka.Version, kafka.Logger)
	w := &Worker{t: t, broker: b.Addr, dir: t.TempDir()}
	w.write("connector.properties", "name=test\n"+properties)
	w.Program = maven.Java(t, classpath, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "org.apache.kafka.connect.cli.ConnectStandalone",
		filepath.Join(w.dir, "worker.properties"), filepath.Join(w.dir, "connector.properties"))
	return w
}

// StartStoringEvery starts the worker, which is to store its offsets at an interval.
func (w *Worker) StartStoringEvery(interval time.Duration) {
	w.t.Helper()
	w.write("worker.properties", fmt.Sprintf(workerProperties, w.broker, maven.FreeAddress(w.t), filepath.Join(w.dir, "offsets"), interval.Milliseconds()))
	w.Start()
}

func (w *Worker) write(name, text string) {
	w.t.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
}
