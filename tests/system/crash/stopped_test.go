package crash

import (
	"net"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/console"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestAStoppedDatabaseDoesNotBlameThePassword(t *testing.T) {
	const password = "secret"
	disk := simdisk.New(0)
	s := server.Start(t, engine.Options{Dir: "/data", FS: disk, Password: password})
	s.Exec("CREATE TABLE t (a int)")
	disk.FailAt(1)
	for disk.Faults() == 0 {
		_, _ = server.Query(t.Context(), s.Conn, "INSERT INTO t VALUES (1)") // One of them meets the fault.
	}
	<-s.Engine.Stopping()

	// While the database is still stopping, a client gets in, or is told the cause after it has logged in.
	code := ""
	for code == "" || code == "58030" {
		conn, err := pgx.Connect(t.Context(), s.URL()+"&password="+password)
		if err == nil {
			_ = conn.Close(t.Context()) // The server ends it anyway.
		}
		code = server.Code(err)
	}
	if code != "57P03" {
		t.Errorf("a login fails with %s", code)
	}
	if status := askConsole(t, s.Engine, password); status != http.StatusServiceUnavailable {
		t.Errorf("the console answers with status %d", status)
	}
	if s.Stop() == nil {
		t.Error("the stop does not report the fault")
	}
}

// askConsole returns the status of the superuser's request for the metrics.
func askConsole(t *testing.T, e *engine.Engine, password string) int {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	web := console.Start(l, console.Options{})
	defer web.Close()
	defer web.Attach(e)()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, web.URL()+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.SetBasicAuth("root", password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}
