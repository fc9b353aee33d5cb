// Package session connects to MySQL, and runs statements there.
//
//	config.go   the options that say how to reach a server
//	tls.go      the values of ssl.mode
//	conn.go     a connection, which a context can interrupt
//	pool.go     the connection that is kept between short calls
//	gtids.go    which transactions the server has
//	explain.go  what a user is told of a failure
package session

import (
	"cmp"
	"crypto/tls"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/trust"
	"github.com/weirdb/weir/sql"
)

const (
	optionHost = "hostname"
	optionPort = "port"
	optionUser = "username"
	// OptionPassword is the one option that is a secret.
	OptionPassword = "password"
)

// Options lists the options that say how to reach a server.
var Options = []string{optionHost, optionPort, optionUser, OptionPassword, trust.OptionMode, trust.OptionRootsText, trust.OptionRootsFile}

// A Config says how to reach a server.
type Config struct {
	// Patience is how long the server may be silent when an answer or a heartbeat is due.
	Patience time.Duration

	address, user, password string
	// tls is nil if connections are not encrypted. If tlsOptional is set, they are only if the server offers it.
	tls         *tls.Config
	tlsOptional bool
}

// NewConfig reads the Options. A file that they name is beneath files.
func NewConfig(files *os.Root, options option.Set) (*Config, error) {
	host, hostErr := options.Required(optionHost)
	user, userErr := options.Required(optionUser)
	if err := cmp.Or(hostErr, userErr); err != nil {
		return nil, err
	}
	if strings.ContainsAny(host, `/\,@ `) {
		// The value is not repeated, since it may be a URL with a password.
		return nil, sql.Errorf(sql.InvalidParameterValue, "option %q must be one name or IP address", optionHost)
	}
	port := cmp.Or(options[optionPort], "3306")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return nil, options.Invalid(optionPort, "a number from 1 to 65535")
	}
	c := &Config{Patience: 20 * time.Second, address: net.JoinHostPort(host, port), user: user, password: options[OptionPassword]}
	if err := c.secure(files, options); err != nil {
		return nil, err
	}
	return c, nil
}
