// Package dial turns a connector's options into the settings of a connection to PostgreSQL.
//
// Read it in this order:
//
//	dial.go     the options, and the settings of the session
//	tls.go      the values of ssl.mode
//	explain.go  what a user is told of a failure
package dial

import (
	"cmp"
	"maps"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/trust"
	"github.com/weirdb/weir/sql"
)

const (
	optionPort     = "port"
	optionPassword = "password"
)

// Options lists the options that say how to reach a database. Some have two spellings, as sources and sinks name them differently.
var Options = []string{
	"host", "hostname",
	optionPort,
	"user", "username",
	optionPassword,
	"database", "database.name",
	trust.OptionMode, trust.OptionRootsText, trust.OptionRootsFile,
}

// Secret lists the Options whose values are never shown.
var Secret = []string{optionPassword}

const (
	connectTimeout = 5 * time.Second
	// deadAfter is how long a peer may stay silent to keepalives, or leave data unacknowledged.
	deadAfter = 30 * time.Second
)

// sessionSettings fix how values are spelled, and lift the time limits that a role or a database may have.
var sessionSettings = map[string]string{
	"application_name":                    "weir",
	"client_encoding":                     "UTF8",
	"DateStyle":                           "ISO",
	"IntervalStyle":                       "postgres",
	"extra_float_digits":                  "3",
	"bytea_output":                        "hex",
	"TimeZone":                            "UTC",
	"standard_conforming_strings":         "on",
	"statement_timeout":                   "0",
	"idle_in_transaction_session_timeout": "0",
}

var dialer = net.Dialer{
	Timeout:         connectTimeout,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: deadAfter / 3, Interval: deadAfter / 6, Count: 4},
	Control:         limitUnacknowledged,
}

// Config returns the settings that the options give, which the caller may change. It makes no connection, and
// ignores options that are not among Options. Nothing comes from the PG variables or the files that libpq reads.
func Config(env connector.Env, options option.Set) (*pgx.ConnConfig, error) {
	host, hostErr := hostOf(options)
	port, portErr := portOf(options)
	user, userErr := either(options, "user", "username")
	database, databaseErr := either(options, "database", "database.name")
	if err := cmp.Or(hostErr, portErr, userErr, databaseErr, refuseNUL(options)); err != nil {
		return nil, err
	}
	blank, err := blankConfig()
	if err != nil {
		return nil, err
	}
	config := blank.Copy()
	config.Host = host
	config.Port = port
	config.User = user
	config.Password = options[optionPassword]
	config.Database = database
	config.ConnectTimeout = connectTimeout
	config.DialFunc = dialer.DialContext
	config.RuntimeParams = maps.Clone(sessionSettings)
	if err := secure(config, env, options); err != nil {
		return nil, err
	}
	return config, nil
}

// blankConfig returns settings that owe nothing to the process. Only its parser can make settings that pgx accepts, and
// that takes whatever it is not told from the environment. So it is told everything, and Config replaces the values.
var blankConfig = sync.OnceValues(func() (*pgx.ConnConfig, error) {
	// No keyword turns a service off, so the variable is hidden for this one call.
	if service, set := os.LookupEnv("PGSERVICE"); set {
		_ = os.Unsetenv("PGSERVICE")
		defer func() { _ = os.Setenv("PGSERVICE", service) }()
	}
	return pgx.ParseConfig(`host=unset port=5432 user=unset password=unset dbname=unset connect_timeout=0
		sslmode=disable sslrootcert='' sslcert='' sslkey='' sslcertmode=allow sslnegotiation=postgres
		target_session_attrs=any channel_binding=prefer require_auth='' min_protocol_version=3.0 max_protocol_version=3.0`)
})

// either returns a required option that has two spellings.
func either(options option.Set, name, synonym string) (string, error) {
	value, hasName := options[name]
	other, hasSynonym := options[synonym]
	if hasName && hasSynonym && value != other {
		return "", sql.Errorf(sql.InvalidParameterValue, "options %q and %q mean the same, but have different values", name, synonym)
	}
	if value == "" && other == "" {
		return "", sql.Errorf(sql.InvalidParameterValue, "option %q or %q is required", name, synonym)
	}
	return cmp.Or(value, other), nil
}

// hostOf refuses the folder of a Unix socket, where PostgreSQL would take the server's own user for the client.
func hostOf(options option.Set) (string, error) {
	host, err := either(options, "host", "hostname")
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(host, `/\,@ `) {
		// The value is not repeated, since it may be a URL with a password.
		return "", sql.Errorf(sql.InvalidParameterValue, "the host must be one name or IP address").
			WithHint("A URL, a list of hosts and a Unix socket are not supported.")
	}
	return host, nil
}

// CheckHost refuses a host that Config would, if there is one. It may be a whole connection string, with a password that is not to be stored as a host.
func CheckHost(options map[string]string) error {
	if options["host"] == "" && options["hostname"] == "" {
		return nil
	}
	_, err := hostOf(options)
	return err
}

func portOf(options option.Set) (uint16, error) {
	text, given := options[optionPort]
	if !given {
		return 5432, nil
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, options.Invalid(optionPort, "a number from 1 to 65535")
	}
	return uint16(port), nil
}

// refuseNUL refuses the byte that ends a value in PostgreSQL's protocol.
func refuseNUL(options option.Set) error {
	for _, name := range Options {
		if strings.ContainsRune(options[name], 0) {
			return sql.Errorf(sql.InvalidParameterValue, "option %q cannot hold a zero byte", name)
		}
	}
	return nil
}
