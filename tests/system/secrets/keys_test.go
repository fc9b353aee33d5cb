package secrets_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

const undecryptable = "cannot be decrypted"

// wantLocked checks that the pipeline has its rows, and that its connectors say why they do not run.
func (s *site) wantLocked(rows ...string) {
	s.t.Helper()
	s.want("SELECT n FROM output ORDER BY n", rows...)
	for _, name := range []string{"input", "relay", "output"} {
		s.awaitFault(name, `"properties.sasl.password" `+undecryptable)
	}
}

func (s *site) restartWithKey(key string) {
	s.Options.SecretKey = key
	s.Restart()
}

func TestAWrongOrMissingKeyLosesNothing(t *testing.T) {
	s := start(t, engine.Options{SecretKey: "the right key, which is long"})
	s.definePipeline()
	s.produce(1)
	s.wantCopied("1")
	if _, err := os.Stat(filepath.Join(s.Options.Dir, storage.KeyFile)); err == nil {
		t.Error("a folder that is given a key has made another")
	}
	for _, key := range []string{"a wrong key, which is long too", ""} {
		s.restartWithKey(key)
		s.wantLocked("1")
		s.fails("CREATE SOURCE s (n int) WITH (connector = 'kafka', topic = 'in', connection = prod)"+asJSON, "55000", "WEIR_SECRET_KEY")
		s.Exec("COMMENT ON SECRET pw IS 'kept'; ALTER CONNECTION prod SET (properties.client.id = 'x'); CHECKPOINT")
	}
	if !strings.Contains(s.said.String(), "kind=secret name=public.pw") {
		t.Errorf("the log does not name the secret:\n%s", s.said)
	}
	s.produce(2)
	s.restartWithKey("the right key, which is long")
	s.wantCopied("1", "2")
}

func TestAGivenKeyTakesThePlaceOfTheFile(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	file := filepath.Join(s.Options.Dir, storage.KeyFile)
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the key file has the mode %v", info.Mode())
	}
	s.restartWithKey("a key from the environment")
	s.produce(1)
	s.wantCopied("1")
	s.restartWithKey("")
	s.wantLocked("1")
	must(t, os.Remove(file))
	s.restartWithKey("a key from the environment")
	s.produce(2)
	s.wantCopied("1", "2")
}

func TestTheJournalHasNoSecret(t *testing.T) {
	disk := simdisk.New(0)
	s := start(t, engine.Options{Dir: "/data", FS: disk, Tuning: engine.Tuning{CheckpointInterval: time.Hour}})
	s.Exec("CREATE TABLE t (n int); CREATE SECRET pw AS '" + annPassword + "'; INSERT INTO t VALUES (1)")
	s.Options.Dir, s.Options.FS = filepath.Join(t.TempDir(), "data"), nil
	_, err := vfs.Clone(disk.Crash(), vfs.Default, "/data", s.Options.Dir)
	must(t, err)
	wantNoSecretIn(t, s.Options.Dir)
	s.restartWithKey("a key from the environment")
	s.want("TABLE t", "1")
	s.Exec("CREATE SOURCE s (n int) WITH (connector = 'kafka', topic = 'in', " + s.login("ann", "SECRET pw") + ")" + asJSON)
	must(t, s.Stop())
}

func TestABackupRestoredWithoutItsKey(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.produce(1)
	s.wantCopied("1")
	s.Exec("BACKUP TO 'backup'")
	key, err := os.ReadFile(filepath.Join(s.Options.Dir, storage.KeyFile))
	must(t, err)
	restore := func(key string) {
		s.Options.Dir = filepath.Join(s.Options.Files, "restored"+key[:min(len(key), 4)])
		must(t, engine.Restore(filepath.Join(s.Options.Files, "backup"), s.Options.Dir, nil))
		s.restartWithKey(key)
	}

	restore("")
	s.want("TABLE output", "1")
	s.awaitFault("input", undecryptable)
	s.Exec("ALTER SYSTEM RESUME")
	s.wantLocked("1")
	s.Exec("ALTER SECRET pw AS '" + annPassword + "'; ALTER TABLE output SET (properties.sasl.password = '" + bobPassword + "')")
	s.produce(2)
	s.wantCopied("1", "2")

	restore(string(key))
	s.Exec("DROP SINK relay")
	s.wantCopied("1", "2")
	must(t, s.Stop())
}
