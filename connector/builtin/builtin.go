// Package builtin registers the drivers that come with Weir. A program imports it for that effect.
package builtin

import "github.com/weirdb/weir/connector"

func init() {
	connector.Register(&connector.Driver{
		Name: "kafka", Fixed: []string{"topic", "scan.startup.mode"}, Secret: []string{"properties.sasl.password", "properties.ssl.key.pem"},
		Source: connector.Traits{Replayable: true, ChangesOutside: true}, Sink: connector.Traits{ChangesOutside: true},
	})
	connector.Register(&connector.Driver{
		Name: "file", Fixed: []string{"path"},
		Source: connector.Traits{Replayable: true, CountsBytes: true, WarnsOfUnread: true}, Sink: connector.Traits{ChangesOutside: true},
	})
	connector.Register(&connector.Driver{Name: "blackhole", Sink: connector.Traits{Discards: true}})
}
