package sinks_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// An upgrade is what a server of format 1 left: its data folder, its files, and the records of its topics.
//
// The append-only table t has the sinks plain and files, and the keyed table u has the sink upsert. Both got the
// row (1, 1) before the backup "b", and (2, 2) after it. All was delivered, and then the server was killed.
type upgrade struct {
	t      *testing.T
	dir    string
	broker *kafka.Broker
}

func unpackFormat1(t *testing.T, withProgress bool) upgrade {
	u := upgrade{t, t.TempDir(), kafka.Fake(t)}
	archive, err := zip.OpenReader("testdata/format-1.zip")
	must(t, err)
	must(t, errors.Join(os.CopyFS(u.dir, archive), archive.Close()))
	text, err := os.ReadFile(filepath.Join(u.dir, "topics.json"))
	must(t, err)
	var topics map[string][][2]string
	must(t, json.Unmarshal(text, &topics))
	for name, records := range topics {
		if strings.HasSuffix(name, "progress") && !withProgress {
			continue
		}
		makeCompacted(t, u.broker, name)
		for _, r := range records {
			must(t, u.broker.Client(t).ProduceSync(t.Context(), &kgo.Record{Topic: name, Key: []byte(r[0]), Value: []byte(r[1])}).FirstErr())
		}
	}
	if !withProgress {
		removeProgressFile(t, filepath.Join(u.dir, "files", "out"))
	}
	return u
}

// start runs a server on one of the folders, with the test's broker in place of the one in its catalog.
func (u upgrade) start(folder string) *server.Server {
	dir := filepath.Join(u.dir, folder)
	store, err := storage.Open(storage.Options{Dir: dir})
	must(u.t, err)
	catalog, err := store.Meta("catalog")
	must(u.t, err)
	catalog = regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAll(catalog, []byte(u.broker.Addr))
	must(u.t, errors.Join(store.Cut(map[string][]byte{"catalog": catalog}).Commit(), store.Close()))
	return server.Start(u.t, engine.Options{Dir: dir, Files: filepath.Join(u.dir, "files")})
}

func (u upgrade) restore() *server.Server {
	must(u.t, engine.Restore(filepath.Join(u.dir, "files", "b"), filepath.Join(u.dir, "restored"), nil))
	return u.start("restored")
}

func (u upgrade) expect(plain, keyed string) {
	u.t.Helper()
	wantRows(u.t, fold(u.t, "plain", readTopic(u.t, u.broker, "plain")), strings.Fields(plain)...)
	wantRows(u.t, fold(u.t, "plain", readFolder(u.t, filepath.Join(u.dir, "files", "out"))), strings.Fields(plain)...)
	wantRows(u.t, fold(u.t, "upsert", readTopic(u.t, u.broker, "upsert")), strings.Fields(keyed)...)
}

const insertThird = "INSERT INTO t VALUES (3, 3); INSERT INTO u VALUES (3, 3);"

func TestSinksOfFormat1GoOn(t *testing.T) {
	u := unpackFormat1(t, true)
	s := u.start("data")
	s.Exec(insertThird + "FLUSH")
	u.expect("1|1 2|2 3|3", "1|1 2|2 3|3")
	if n := len(readTopic(t, u.broker, "upsert")); n != 3 {
		t.Errorf("the keyed topic has %d records", n)
	}
	s.Exec("ALTER SINK upsert PAUSE; DELETE FROM u WHERE k = 1; ALTER SINK upsert RESYNC; ALTER SINK plain RESYNC; ALTER SINK files RESYNC")
	u.expect("1|1 2|2 3|3", "2|2 3|3")

	restored := u.restore()
	restored.Exec("ALTER SYSTEM RESUME")
	u.expect("1|1 2|2 3|3", "1|1")
	awaitStatus(t, restored.Conn, "running", "")
	awaitStatus(t, s.Conn, "failed", "fenced")
}

func TestABackupOfFormat1StartsPaused(t *testing.T) {
	u := unpackFormat1(t, true)
	s := u.restore()
	s.Exec(insertThird)
	s.Restart()
	awaitStatus(t, s.Conn, "paused", "restored")
	u.expect("1|1 2|2", "1|1 2|2")
	s.Exec("ALTER SYSTEM RESUME; INSERT INTO t VALUES (2, 2), (1, 1); FLUSH")
	u.expect("1|1 1|1 2|2 3|3", "1|1 3|3")
	awaitStatus(t, u.start("data").Conn, "failed", "fenced")
}

func TestSinksOfFormat1NeedTheirProgress(t *testing.T) {
	u := unpackFormat1(t, false)
	s := u.start("data")
	awaitStatus(t, s.Conn, "failed", "progress is missing")
	s.Exec(insertThird + "ALTER SYSTEM RESUME; FLUSH")
	u.expect("1|1 2|2 3|3", "1|1 2|2 3|3")
}
