// Package secrets_test checks that secrets and connections reach connectors, and nothing else.
package secrets_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// The broker's passwords. Every secret in these tests matches anySecret.
const annPassword, bobPassword = "hush-ann-Q7x", "hush-bob-Z3k"

var anySecret = regexp.MustCompile(`hush-[\w-]*`)

const asJSON = " FORMAT PLAIN ENCODE JSON"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A transcript collects a server's log, and the errors and notices that it sends.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// A site is a server beside a broker that asks for passwords. Its test fails if the transcript has a secret.
type site struct {
	*server.Server
	t      *testing.T
	broker string
	client *kgo.Client
	said   *transcript
}

func start(t *testing.T, options engine.Options) *site {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out"), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "ann", annPassword), kfake.Superuser("PLAIN", "bob", bobPassword))
	must(t, err)
	t.Cleanup(cluster.Close)
	s := &site{t: t, broker: cluster.ListenAddrs()[0], said: new(transcript)}
	s.client = (&kafka.Broker{Addr: s.broker}).Client(t, kgo.SASL(plain.Auth{User: "ann", Pass: annPassword}.AsMechanism()))
	t.Cleanup(func() {
		if secret := anySecret.FindString(s.said.String()); secret != "" {
			t.Errorf("the server has told %s:\n%s", secret, s.said)
		}
	})
	options.Logger = slog.New(slog.NewTextHandler(s.said, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Server = server.Start(t, options)
	s.OnNotice = func(n *pgconn.Notice) { fmt.Fprintln(s.said, *n) }
	return s
}

// login returns the options that reach the broker. The password is SQL.
func (s *site) login(user, password string) string {
	return fmt.Sprintf(`properties.bootstrap.server = '%s', properties.security.protocol = 'SASL_PLAINTEXT',
		properties.sasl.username = '%s', properties.sasl.password = %s`, s.broker, user, password)
}

// definePipeline copies the topic "in" to "out" through a connection, and reads that back with a password that is written inline.
func (s *site) definePipeline() {
	s.Exec(`CREATE SECRET pw WITH (backend = 'meta') AS '` + annPassword + `';
		CREATE CONNECTION prod WITH (type = 'kafka', ` + s.login("ann", "SECRET pw") + `);
		CREATE TABLE input (n int) WITH (connector = 'kafka', connection = prod, topic = 'in')` + asJSON + `;
		CREATE SINK relay FROM input WITH (connector = 'kafka', connection = public.prod, topic = 'out')` + asJSON + `;
		CREATE TABLE output (n int) WITH (connector = 'kafka', topic = 'out', ` + s.login("bob", "'"+bobPassword+"'") + `)` + asJSON)
}

func (s *site) produce(n int) {
	must(s.t, s.client.ProduceSync(s.t.Context(), &kgo.Record{Topic: "in", Value: fmt.Appendf(nil, `{"n": %d}`, n)}).FirstErr())
}

// wantCopied checks that the pipeline has carried each of some numbers once.
func (s *site) wantCopied(numbers ...string) {
	s.t.Helper()
	s.Exec("FLUSH; FLUSH")
	s.want("SELECT n FROM output ORDER BY n", numbers...)
}

func (s *site) want(query string, rows ...string) {
	s.t.Helper()
	if got := s.Rows(query); !slices.Equal(got, rows) {
		s.t.Fatalf("%s\ngot  %q\nwant %q", query, got, rows)
	}
}

// fails checks that a statement fails with a code, and that the error has some words.
func (s *site) fails(statement, code, words string) {
	s.t.Helper()
	_, err := server.Query(s.t.Context(), s.Conn, statement)
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		s.t.Fatalf("%s\ngave %v", statement, err)
	}
	text := fmt.Sprintln(*failure)
	fmt.Fprint(s.said, text)
	if failure.Code != code || !strings.Contains(text, words) {
		s.t.Errorf("%s\ngave %s, and not %s with %q", statement, text, code, words)
	}
}

// awaitFault waits until a source or sink reports an error with some words.
func (s *site) awaitFault(name, words string) {
	s.t.Helper()
	query := fmt.Sprintf("SELECT error FROM weir.sources WHERE name = '%s' UNION SELECT error FROM weir.sinks WHERE name = '%[1]s'", name)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		fault := strings.Join(s.Rows(query), "\n")
		fmt.Fprintln(s.said, fault)
		if strings.Contains(fault, words) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s reports %q, and not %q", name, fault, words)
		}
	}
}

// secretsIn returns the secrets in the files beneath a folder, each as the file's extension and the secret.
// It reads every file as bytes, and Pebble's tables also entry by entry, since their blocks may be compressed.
func secretsIn(t *testing.T, dir string) (found []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if filepath.Ext(path) == ".sst" {
			data = append(data, tableValues(t, path)...)
		}
		for _, secret := range anySecret.FindAll(data, -1) {
			found = append(found, filepath.Ext(path)+" "+string(secret))
		}
		return err
	}))
	slices.Sort(found)
	return slices.Compact(found)
}

// tableValues returns all the values in one of Pebble's tables, also those that newer ones have replaced.
func tableValues(t *testing.T, path string) (values []byte) {
	f, err := vfs.Default.Open(path)
	must(t, err)
	readable, err := sstable.NewSimpleReadable(f)
	must(t, err)
	table, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{})
	must(t, err)
	entries, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	must(t, err)
	for entry := entries.First(); entry != nil; entry = entries.Next() {
		value, _, err := entry.Value(nil)
		must(t, err)
		values = append(values, value...)
	}
	must(t, errors.Join(entries.Error(), entries.Close(), table.Close()))
	return values
}

func wantNoSecretIn(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		if found := secretsIn(t, dir); len(found) > 0 {
			t.Errorf("%s holds %q", dir, found)
		}
	}
}
