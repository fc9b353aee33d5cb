package connector_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

func TestTLSAndSASL(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate of the loopback address
	certified.Close()
	env := connector.Env{Files: folder(t)}
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	must(t, env.Files.WriteFile("ca.pem", trusted, 0o600))
	must(t, env.Files.WriteFile("notepad.pem", []byte("\ufeff"+strings.ReplaceAll(string(trusted), "\n", "\r\n")), 0o600))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"), kfake.TLS(certified.TLS),
			kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", "s3cret"))
		must(t, err)
		t.Cleanup(cluster.Close)
		check := func(password, authority string) error {
			_, err := connector.Check(t.Context(), source("connector", "kafka", "topic", "t", "properties.bootstrap.server", cluster.ListenAddrs()[0],
				"properties.security.protocol", "sasl_ssl", "properties.ssl.ca.location", authority,
				"properties.sasl.mechanism", mechanism, "properties.sasl.username", "ann", "properties.sasl.password", password), env)
			if strings.Contains(fmt.Sprintf("%#v", err), password) {
				t.Fatalf("the password is in %#v", err)
			}
			return err
		}
		must(t, check("s3cret", "ca.pem"))
		must(t, check("s3cret", "notepad.pem"))
		wantError(t, check("gu3ss", "ca.pem"), sql.InvalidPassword, `password of user "ann"`)
		wantError(t, check("s3cret", ""), sql.ConnectionFailure, "certificate")
	}
}

func TestStartAtTimestampAndReportOffsets(t *testing.T) {
	b := startBroker(t)
	for i := range int64(3) {
		must(t, b.client.ProduceSync(t.Context(), &kgo.Record{Timestamp: time.UnixMilli(1000 * (i + 1)), Value: fmt.Appendf(nil, `{"id":%d}`, i)}).FirstErr())
	}
	f := follow(t, b.source("scan.startup.timestamp.millis", "1500", "properties.group.id", "g"), connector.ReadOptions{})
	wantRows(t, f.flush(), "1", "2")
	f.Durable(f.position)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		offsets, err := b.admin.FetchOffsets(t.Context(), "g")
		if at, _ := offsets.Lookup("t", 0); at.At == 3 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the group is at %d: %v", at.At, err)
		}
	}
}
