package session

import (
	"context"
	"crypto/tls"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// settings fix how values are spelled, and lift the limits that a server may put on its sessions.
// The time limits are a year, which is the most that MySQL takes.
const settings = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', autocommit = 1, completion_type = 'NO_CHAIN',
	transaction_isolation = 'READ-COMMITTED', lock_wait_timeout = 5,
	max_execution_time = 0, net_write_timeout = 31536000, wait_timeout = 31536000,
	sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_buffer_result = 0
	/*!80030 , show_gipk_in_create_table_and_information_schema = 1 */`

var dialer = net.Dialer{
	Timeout:         5 * time.Second,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 4},
}

// A Conn is one connection. It is for one goroutine, but Close may be called beside any other method.
// A context that ends during a call closes it.
type Conn struct {
	config *Config
	client *client.Conn
	socket *socket
}

// A socket gives up on a read after its patience, unless that is zero.
type socket struct {
	net.Conn
	patience time.Duration
}

func (s *socket) Read(p []byte) (int, error) {
	var deadline time.Time
	if s.patience > 0 {
		deadline = time.Now().Add(s.patience)
	}
	if err := s.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	return s.Conn.Read(p)
}

// Connect opens a connection.
func (c *Config) Connect(ctx context.Context) (*Conn, error) {
	conn, err := c.logIn(ctx, c.tls)
	if err != nil && c.tlsOptional && strings.Contains(err.Error(), "does not support TLS") {
		conn, err = c.logIn(ctx, nil)
	}
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if err := conn.Exec(ctx, settings); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *Config) logIn(ctx context.Context, encryption *tls.Config) (*Conn, error) {
	dialed, err := dialer.DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	conn := &Conn{config: c, socket: &socket{Conn: dialed, patience: c.Patience}}
	defer context.AfterFunc(ctx, conn.Close)()
	dial := func(context.Context, string, string) (net.Conn, error) { return conn.socket, nil }
	conn.client, err = client.ConnectWithDialer(ctx, "tcp", c.address, c.user, c.password, "", dial, func(c *client.Conn) error {
		c.SetTLSConfig(encryption)
		c.SetAttributes(map[string]string{"program_name": "weir"})
		return nil
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	if err := refuseUnsupported(conn.client.GetServerVersion()); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Close ends the connection, and with it any transaction and any lock.
func (c *Conn) Close() { _ = c.socket.Close() }

// AtLeast reports whether the server has a version or a later one.
func (c *Conn) AtLeast(version string) bool { return atLeast(c.client.GetServerVersion(), version) }

func atLeast(has, wanted string) bool {
	number, _, _ := strings.Cut(has, "-")
	order, err := mysql.CompareServerVersions(number, wanted)
	return err == nil && order >= 0
}

// Exec runs a statement.
func (c *Conn) Exec(ctx context.Context, statement string) error {
	_, err := c.Rows(ctx, statement)
	return err
}

// Rows runs a query with an argument for each question mark, and returns its values as text. A NULL is empty.
func (c *Conn) Rows(ctx context.Context, query string, args ...any) ([][]string, error) {
	defer context.AfterFunc(ctx, c.Close)()
	result, err := c.client.Execute(query, args...)
	if err != nil {
		return nil, c.config.explain(ctx, err)
	}
	defer result.Close()
	if result.Resultset == nil {
		return nil, nil
	}
	rows := make([][]string, len(result.Values))
	for i := range rows {
		for j := range result.Fields {
			value, err := result.GetString(i, j)
			if err != nil {
				return nil, c.config.explain(ctx, err)
			}
			rows[i] = append(rows[i], strings.Clone(value))
		}
	}
	return rows, nil
}

// Row is Rows for a query that gives one row.
func (c *Conn) Row(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, err := c.Rows(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, c.config.explain(ctx, mysql.ErrMalformPacket)
	}
	return rows[0], nil
}

// Scan runs a query of any length and duration, and yields each row as it arrives. A row is valid only during the call.
// It uses the binary protocol, since the text protocol rounds a FLOAT to six digits. An error closes the connection.
func (c *Conn) Scan(ctx context.Context, query string, yield func([]mysql.FieldValue) error) error {
	defer context.AfterFunc(ctx, c.Close)()
	statement, err := c.client.Prepare(query)
	if err != nil {
		c.Close()
		return c.config.explain(ctx, err)
	}
	// Keepalives still notice a server that has gone.
	c.socket.patience = 0
	defer func() { c.socket.patience = c.config.Patience }()
	var yieldErr error
	err = statement.ExecuteSelectStreaming(&mysql.Result{}, func(row []mysql.FieldValue) error {
		yieldErr = yield(row)
		return yieldErr
	}, nil)
	if err == nil {
		err = statement.Close()
	}
	if err == nil {
		return nil
	}
	c.Close()
	if yieldErr != nil {
		return yieldErr
	}
	return c.config.explain(ctx, err)
}

// Send begins a command of the protocol, whose answers Receive reads.
func (c *Conn) Send(ctx context.Context, command []byte) error {
	const headerBytes = 4
	c.client.ResetSequence()
	if err := c.client.WritePacket(append(make([]byte, headerBytes), command...)); err != nil {
		return c.config.explain(ctx, err)
	}
	return nil
}

// Receive returns what follows the status of the next packet. It is too frequent
// to watch the context, so the caller must Close the connection when that ends.
func (c *Conn) Receive(ctx context.Context) ([]byte, error) {
	packet, err := c.client.ReadPacket()
	switch {
	case err != nil:
	case len(packet) == 0:
		err = mysql.ErrMalformPacket
	case packet[0] == mysql.OK_HEADER:
		return packet[1:], nil
	case packet[0] == mysql.ERR_HEADER:
		err = c.client.HandleErrorPacket(packet)
	default:
		err = mysql.ErrBadConn
	}
	return nil, c.config.explain(ctx, err)
}

// HasPacket reports whether Receive would return without waiting.
func (c *Conn) HasPacket() bool { return c.client.BufferedPacketSize() >= 0 }

// Quote spells a name for a statement. Its parts are joined by dots.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}
