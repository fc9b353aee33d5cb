// Package pgcdc replicates the tables of a PostgreSQL database, by logical decoding with pgoutput.
//
//	driver.go       the options, and what is stored of a source
//	server.go       connections, and telling the server from any other
//	check.go        what CREATE SOURCE verifies
//	slot.go         making, measuring and dropping the slot
//	position.go     places in the log, and the proof that the log before one is still the same
//	publication.go  which tables the log carries
//	inspect.go      reading a table's definition from the catalogs; types.go maps its types
//	revise.go       what a change of that definition means for its rows
//	snapshot.go     copying tables as of a position
//	stream.go       the replication connection; wire.go frames its messages
//	decode.go       pgoutput's messages; change.go has those of rows, and relation.go matches their columns with a table's
//	suspect.go      noticing a transaction that has run DDL
package pgcdc

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

const (
	optionSlot        = "slot.name"
	optionPublication = "publication.name"
)

// Driver is the connector postgres-cdc.
var Driver = &connector.Driver{
	Name:       "postgres-cdc",
	Fixed:      []string{optionSlot, optionPublication, "database", "database.name"},
	Secret:     dial.Secret,
	Connection: connector.Connection{Family: "postgres", Options: dial.Options, Check: dial.CheckHost},
	Replication: &connector.Replication{
		Options:        slices.Concat(dial.Options, []string{optionSlot, optionPublication}),
		ChangesOutside: true,
		Open:           open,
		Log:            slotOf,
	},
}

// A state is what is stored of a source, as JSON.
type state struct {
	Slot        string `json:"slot"`
	Publication string `json:"publication"`
	// Server is the one whose log the source's position is in.
	Server identity `json:"server"`
}

// A publication that Weir has made has a comment that names its source's slot. Only that source adds tables to it, and drops it.
const markPrefix = "Made by Weir for the replication slot "

func (s state) mark() string { return markPrefix + s.Slot }

// A database is the other end of one source.
type database struct {
	*server
	state   state
	options option.Set
}

// maxNameBytes is PostgreSQL's limit, beyond which it would cut a name short.
const maxNameBytes = 63

var slotName = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)

func open(env connector.Env, options option.Set, stored json.RawMessage) (upstream.Database, error) {
	config, err := dial.Config(env, options)
	if err != nil {
		return nil, err
	}
	if name, given := options[optionSlot]; given && !slotName.MatchString(name) {
		return nil, options.Invalid(optionSlot, "at most 63 lower-case letters, digits and underscores")
	}
	if name, given := options[optionPublication]; given && (name == "" || len(name) > maxNameBytes) {
		return nil, options.Invalid(optionPublication, "a name of at most 63 bytes")
	}
	d := &database{server: newServer(config), options: options}
	if stored == nil {
		return d, nil
	}
	return d, json.Unmarshal(stored, &d.state)
}

// slotOf names a source's slot among those of all servers.
func slotOf(stored json.RawMessage) string {
	var s state
	_ = json.Unmarshal(stored, &s) // Check has written it.
	return s.Server.System + "/" + s.Slot
}

// tableName is an optional schema and a table. Each is taken as it is written, and needs double quotes only if it has a dot or a quote.
var tableName = regexp.MustCompile(`^(?:([^".]+|"(?:[^"]|"")+")\.)?([^".]+|"(?:[^"]|"")+")$`)

func (d *database) Resolve(text string) (upstream.Name, error) {
	parts := tableName.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return upstream.Name{}, sql.Errorf(sql.InvalidName, "%q is not the name of a table", text).WithHint("Write 'schema.table'.")
	}
	name := upstream.Name{Schema: "public", Table: unquote(parts[2])}
	if parts[1] != "" {
		name.Schema = unquote(parts[1])
	}
	return name, nil
}

func unquote(part string) string {
	if part[0] != '"' {
		return part
	}
	return strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
}

func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

func quoteTable(name upstream.Name) string { return quote(name.Schema, name.Table) }
