package flink

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestDefinitionOfAViewOnFlinkRunsAgain(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "numbers"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	b := newBench(t)
	b.Exec("CREATE SOURCE s (n int) WITH (connector = 'kafka', topic = 'numbers', properties.bootstrap.server = '" + cluster.ListenAddrs()[0] + "') FORMAT PLAIN ENCODE JSON")
	b.Exec("CREATE MATERIALIZED VIEW v WITH (parallelism = 2, engine = 'flink') AS SELECT * FROM s")
	b.Exec("ALTER SOURCE s RENAME TO numbers; ALTER SOURCE numbers ADD m int")
	const want = "CREATE MATERIALIZED VIEW v WITH (\n    engine = 'flink',\n    parallelism = '2'\n) AS\nSELECT n FROM numbers"
	for range 2 {
		if got := b.Rows("SHOW CREATE MATERIALIZED VIEW v"); !slices.Equal(got, []string{"public.v|" + want}) {
			t.Fatalf("the definition is %q", got)
		}
		b.Exec("DROP MATERIALIZED VIEW v")
		b.Exec(want)
	}
}
