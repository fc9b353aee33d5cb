package deploy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/s3"
	"github.com/weirdb/weir/tests/rig/server"
)

// The dumps of the examples that need PostgreSQL and dbt are checked where those run, in tests/interop.
func TestDumpsOfTheExamplesPlanNoChange(t *testing.T) {
	check := func(t *testing.T, script string, own *strings.Replacer, secrets map[string]string) {
		text, err := os.ReadFile("../../../examples/" + script)
		if err != nil {
			t.Fatal(err)
		}
		s := server.Start(t, engine.Options{})
		s.Exec(own.Replace(string(text)))
		s.CheckDump(server.Start(t, engine.Options{}), secrets, nil)
	}
	t.Run("revenue", func(t *testing.T) { check(t, "revenue/revenue.sql", strings.NewReplacer(), nil) })
	t.Run("debezium", func(t *testing.T) {
		broker := kafka.Fake(t)
		broker.CreateTopic(t, "bank.public.accounts", 1)
		broker.CreateTopic(t, "bank.transaction", 1)
		check(t, "debezium/weir.sql", strings.NewReplacer("kafka:9092", broker.Addr), nil)
	})
	t.Run("lake", func(t *testing.T) {
		bucket := s3.NewBucket(t)
		options := bucket.Options()
		secret := options["s3.credentials.secret"]
		own := strings.NewReplacer("'shop'", "'"+bucket.Name+"'", "http://127.0.0.1:8333", options["s3.endpoint_url"],
			"shop-access", options["s3.credentials.access"], "shop-secret", secret)
		check(t, "lake/lake.sql", own, map[string]string{"orders_s3_credentials_secret": secret, "revenue_files_s3_credentials_secret": secret})
	})
}
