package kafka_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
)

func wantNames(t *testing.T, got []string, want ...string) {
	t.Helper()
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestCheckingASourceMakesNoTopic(t *testing.T) {
	p := newTopic(t, 1)
	source := p.relation(catalog.Table)
	source.Connector.Options["topic"] = "absent"
	if _, err := connector.Check(t.Context(), source, connector.Env{}); err == nil {
		t.Error("a topic that does not exist was accepted")
	}
	wantNames(t, p.topics(), "t")
}

func TestTopicsAndSchemasAreMadeOnlyByProvision(t *testing.T) {
	for _, encode := range []string{"avro", "protobuf"} {
		t.Run(encode, func(t *testing.T) {
			p, registry := newTopic(t, 1), srfake.New()
			t.Cleanup(registry.Close)
			client, err := sr.NewClient(sr.URLs(registry.URL()))
			must(t, err)
			subjects := func() []string {
				names, err := client.Subjects(t.Context())
				must(t, err)
				return names
			}
			sink := p.relation(catalog.Sink)
			c := sink.Connector
			c.Format, c.Encode = "upsert", encode
			c.Options["topic"], c.Options["primary_key"], c.Options["schema.registry"] = "new", "id", registry.URL()

			warnings, err := connector.Check(t.Context(), sink, connector.Env{})
			must(t, err)
			if len(warnings) != 1 || !strings.Contains(warnings[0].Message, `topic "new" does not exist`) {
				t.Errorf("got the warnings %v", warnings)
			}
			wantNames(t, p.topics(), "t")
			wantNames(t, subjects())

			undo, err := connector.Provision(t.Context(), sink, connector.Env{})
			must(t, err)
			undoSecond, err := connector.Provision(t.Context(), sink, connector.Env{})
			must(t, err)
			must(t, undoSecond(t.Context()))
			wantNames(t, p.topics(), "new", "new.weir-progress", "t")
			wantNames(t, subjects(), "new-key", "new-value")

			must(t, undo(t.Context()))
			wantNames(t, p.topics(), "t")
			wantNames(t, subjects())

			registry.Close()
			undo, err = connector.Provision(t.Context(), sink, connector.Env{})
			if err == nil {
				t.Fatal("Provision has succeeded without the registry")
			}
			must(t, undo(t.Context()))
			wantNames(t, p.topics(), "t")
		})
	}
}
