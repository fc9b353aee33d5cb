// Package builtin registers the drivers that come with Weir. A program imports it for that effect.
package builtin

import (
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/blackhole"
	"github.com/weirdb/weir/connector/file"
	"github.com/weirdb/weir/connector/kafka"
	"github.com/weirdb/weir/connector/mysqlcdc"
	"github.com/weirdb/weir/connector/postgres/pgcdc"
	"github.com/weirdb/weir/connector/postgres/pgsink"
)

func init() {
	connector.Register(kafka.Driver)
	connector.Register(file.Driver)
	connector.Register(file.S3)
	connector.Register(pgcdc.Driver)
	connector.Register(pgsink.Driver)
	connector.Register(mysqlcdc.Driver)
	connector.Register(blackhole.Driver)
}
