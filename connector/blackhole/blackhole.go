// Package blackhole is the driver of sinks that throw their changes away. Such a sink runs a query for its own sake, as a benchmark does.
package blackhole

import "github.com/weirdb/weir/connector"

// Driver is connector = 'blackhole'.
var Driver = &connector.Driver{Name: "blackhole", Sink: &connector.Sink{Discards: true}}
