package pgwire

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/engine/sockets"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

const (
	// requestMajor is the major version of the packets that ask for encryption or a cancel.
	requestMajor = 1234
	// maxEncryptionRequests allows one for GSSAPI and one for TLS.
	maxEncryptionRequests = 2
)

// start takes a new connection up to its first ReadyForQuery.
func (c *conn) start(ctx context.Context) error {
	if c.socket.SetDeadline(time.Now().Add(c.server.LoginTimeout)) != nil || ctx.Err() != nil {
		return errGone
	}
	if err := c.startDirectTLS(ctx); err != nil {
		return err
	}
	parameters, err := c.negotiate(ctx)
	if err != nil {
		return err
	}
	client, err := c.client(parameters)
	if err != nil {
		return err
	}
	if err := c.authenticate(&client); err != nil {
		return err
	}
	if c.session, err = c.server.engine.Connect(client); err != nil {
		return err
	}
	sockets.Keep(c.socket)        // until the socket is closed, which follows the session's end
	_, _ = rand.Read(c.secret[:]) // never fails
	c.server.conns.Store(c.session.ProcessID(), c)
	c.send(&pgproto3.AuthenticationOk{})
	c.send(&pgproto3.BackendKeyData{ProcessID: c.session.ProcessID(), SecretKey: c.secret[:]})
	c.backend.SetMaxBodyLen(maxMessageBytes)
	if c.socket.SetDeadline(time.Time{}) != nil {
		return errGone
	}
	return c.ready()
}

// negotiate settles encryption and the protocol's version, and returns the startup parameters.
func (c *conn) negotiate(ctx context.Context) (map[string]string, error) {
	for range maxEncryptionRequests + 1 {
		minor, err := c.takeMinorVersion()
		if err != nil {
			return nil, err
		}
		message, err := c.backend.ReceiveStartupMessage()
		if err != nil {
			return nil, c.readError(err)
		}
		switch m := message.(type) {
		case *pgproto3.StartupMessage:
			c.declineExtensions(minor, m.Parameters)
			return m.Parameters, nil
		case *pgproto3.CancelRequest:
			c.server.cancel(m.ProcessID, m.SecretKey)
			return nil, errGone
		case *pgproto3.SSLRequest:
			err = c.startTLS(ctx)
		default:
			err = c.answer('N')
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, sql.Errorf(sql.ProtocolViolation, "too many encryption requests")
}

// takeMinorVersion returns the minor version that the next packet asks for, and
// clears it in the read buffer: pgproto3 refuses one that it does not know,
// where the protocol says to offer an older one.
func (c *conn) takeMinorVersion() (uint16, error) {
	header, err := c.in.Peek(8)
	if err != nil {
		return 0, c.readError(err)
	}
	switch major, minor := binary.BigEndian.Uint16(header[4:]), binary.BigEndian.Uint16(header[6:]); major {
	case requestMajor:
		return 0, nil
	case pgproto3.ProtocolVersion30 >> 16:
		clear(header[6:])
		return minor, nil
	default:
		return 0, sql.Errorf(sql.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0", major, minor)
	}
}

// declineExtensions tells a client that asked for more than protocol 3.0 what it gets.
func (c *conn) declineExtensions(minor uint16, parameters map[string]string) {
	var extensions []string
	for name := range parameters {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(parameters, name)
		}
	}
	if minor > 0 || extensions != nil {
		// Despite the field's name, libpq reads a whole version here.
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
}

func (c *conn) answer(reply byte) error {
	c.out = append(c.out, reply)
	return c.flush()
}

// client describes the connection to the engine.
func (c *conn) client(parameters map[string]string) (engine.Client, error) {
	client := engine.Client{
		User:          parameters["user"],
		Database:      parameters["database"],
		Address:       c.socket.RemoteAddr(),
		ServerAddress: c.socket.LocalAddr(),
		Notice:        c.notice,
		Terminate:     func() { c.end(errShutdown) },
	}
	if client.User == "" {
		return client, sql.Errorf(sql.InvalidAuthorization, "no user name specified in startup packet")
	}
	if c.server.TLS != nil && !c.encrypted() && !IsLoopback(client.Address) {
		return client, sql.Errorf(sql.InvalidAuthorization, "this server requires TLS").WithHint("Connect with sslmode=require.")
	}
	if value, ok := parameters["replication"]; ok {
		if err := refuseReplication(value); err != nil {
			return client, err
		}
	}
	var err error
	if client.Settings, err = parseOptions(parameters["options"]); err != nil {
		return client, err
	}
	for _, name := range []string{"user", "database", "options", "replication"} {
		delete(parameters, name)
	}
	maps.Copy(client.Settings, parameters)
	return client, nil
}

// refuseReplication checks the startup parameter "replication", which is a boolean or "database".
func refuseReplication(value string) error {
	wanted, err := codec.ParseText(sql.Bool.Type(), []byte(value), time.UTC)
	switch {
	case value == "database" || err == nil && wanted.Word != 0:
		return sql.Unsupported("a replication connection")
	case err != nil:
		return sql.Errorf(sql.InvalidParameterValue, `invalid value for parameter "replication": %q`, value)
	}
	return nil
}

// parseOptions reads the settings in the startup parameter "options": words of
// the forms -c name=value and --name=value, in which a backslash escapes a space.
func parseOptions(options string) (map[string]string, error) {
	const space = "\x00" // cannot occur in a parameter
	settings := map[string]string{}
	words := strings.Fields(strings.NewReplacer(`\\`, `\`, `\ `, space).Replace(options))
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-c" && i+1 < len(words) {
			i++
			word += words[i]
		}
		name, value, ok := strings.Cut(strings.ReplaceAll(word, space, " "), "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sql.Errorf(sql.SyntaxError, "invalid command-line argument for server process: %s", word)
		}
		settings[strings.ReplaceAll(name[2:], "-", "_")] = value
	}
	return settings, nil
}
