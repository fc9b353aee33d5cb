package blackhole_test

import (
	"testing"

	"github.com/weirdb/weir/catalog"
	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/connector/drivertest"
)

func TestSinkConforms(t *testing.T) {
	drivertest.Sink(t, func(*testing.T) drivertest.Downstream {
		return drivertest.Downstream{Object: drivertest.Relation(catalog.Sink, "", map[string]string{"connector": "blackhole"})}
	})
}
