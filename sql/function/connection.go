package function

import (
	"net"
	"net/netip"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/network"
)

// A Connection is the part of a Session that tells how the client is connected.
type Connection interface {
	// Addresses returns those of both ends. They are nil if the client is in the server's process.
	Addresses() (client, server net.Addr)
	// Identity returns the method and the name by which the client has logged in. It is empty if the client was trusted.
	Identity() string
	// Query returns the running statement, as pg_stat_activity shows it.
	Query() string
}

func init() {
	for end, name := range []string{"client", "server"} {
		register("Session",
			def("inet_"+name+"_addr() inet", aboutEnd(end, HostValue)).stable(),
			def("inet_"+name+"_port() int4", aboutEnd(end, func(a netip.AddrPort) sql.Value { return sql.WordValue(int64(a.Port())) })).stable(),
		)
	}
	register("Session",
		def("system_user() text", connectionText(Connection.Identity)).stable(),
		def("current_query() text", connectionText(Connection.Query)).volatile(),
	)
}

// connectionText gives NULL for an empty text.
func connectionText(text func(Connection) string) kernel {
	return fromSession(func(s Session, _ []sql.Value) ([]byte, error) {
		if connection, ok := s.(Connection); ok {
			if found := text(connection); found != "" {
				return []byte(found), nil
			}
		}
		return nil, errNull
	})
}

// HostValue returns the address of one end of a connection, as an inet.
func HostValue(end netip.AddrPort) sql.Value {
	return sql.Value{Bytes: network.Host(end.Addr().Unmap().WithZone("")).Append(nil)}
}

// aboutEnd describes the client's end of the connection, which is 0, or the server's. It gives NULL unless that is TCP.
func aboutEnd(end int, describe func(netip.AddrPort) sql.Value) kernel {
	return fromSession(func(s Session, _ []sql.Value) (sql.Value, error) {
		var ends [2]net.Addr
		if connection, ok := s.(Connection); ok {
			ends[0], ends[1] = connection.Addresses()
		}
		if tcp, ok := ends[end].(*net.TCPAddr); ok {
			return describe(tcp.AddrPort()), nil
		}
		return sql.Null, nil
	})
}
