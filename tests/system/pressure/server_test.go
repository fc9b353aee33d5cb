package pressure

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A weir is a server inside the test, with little memory and a clock that can be put forward.
type weir struct {
	*server.Server
	t     *testing.T
	ahead atomic.Int64
}

// smallMemory gives an operator, and all statements together, 2 MiB.
const smallMemory = 8 << 20

func start(t *testing.T, options engine.Options) *weir {
	t.Parallel()
	w := &weir{t: t}
	options.Now = func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	w.Server = server.Start(t, options)
	return w
}

func (w *weir) expect(query string, want ...string) {
	w.t.Helper()
	if got := w.Rows(query); !slices.Equal(got, want) {
		w.t.Fatalf("%s\ngave %q, want %q", query, got, want)
	}
}

func (w *weir) expectError(statement, code, text string) {
	w.t.Helper()
	if _, err := server.Query(w.t.Context(), w.Conn, statement); server.Code(err) != code || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("%s\ngave %v, want %s and %q", statement, err, code, text)
	}
}

func (w *weir) eventually(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await returns once a query gives the one row.
func (w *weir) await(query, want string) {
	w.t.Helper()
	w.eventually(query+" to give "+want, func() bool { return slices.Equal(w.Rows(query), []string{want}) })
}

// begin starts a statement on a connection of its own. The result cancels it, and returns its error.
func (w *weir) begin(statement string) (cancel func() error) {
	conn, ended := w.Connect(), make(chan error, 1)
	go func() {
		_, err := server.Query(context.WithoutCancel(w.t.Context()), conn, statement)
		ended <- err
	}()
	return func() (err error) {
		// A request that overtakes its statement cancels nothing.
		w.eventually("the end of "+statement, func() bool {
			select {
			case err = <-ended:
				return true
			default:
				_ = conn.PgConn().CancelRequest(w.t.Context()) // the wait reports it
				return false
			}
		})
		return err
	}
}

// extendFile makes a file hold text, which starts with what it held before.
func (w *weir) extendFile(name, text string) {
	w.t.Helper()
	f, err := os.OpenFile(filepath.Join(w.Options.Files, name), os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *weir) source(name string) {
	w.t.Helper()
	w.extendFile(name, "")
	w.Exec("CREATE SOURCE " + name + " (n int) WITH (connector = 'file', path = '" + name + "') FORMAT PLAIN ENCODE JSON")
}
