package settings

import (
	"strings"
	"time"

	"github.com/weirdb/weir/sql/datetime"
)

// A setting describes one parameter.
type setting struct {
	name, initial string
	// apply is nil for a setting that a client cannot change.
	apply applier
	// reported says that clients are told of every change.
	reported    bool
	description string
}

// An applier checks a value, stores what v derives from it, and returns its usual spelling.
type applier func(v *Values, text string) (string, error)

var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}

var table = withTuning([]*setting{
	{"application_name", "", anyText, true, "The name that pg_stat_activity shows for the session."},
	{"array_nulls", "on", fixedBoolean("on"), false, "Whether NULL in an array's text is a null element."},
	{"backslash_quote", "safe_encoding", only("safe_encoding", "on"), false, "Whether a backslash may escape a quote in an E string."},
	{"bytea_output", "hex", byteaOutput, false, "The text form of bytea."},
	{"check_function_bodies", "on", boolean, false, "If off, the quoted body of a new function may name what has yet to be made."},
	{"client_encoding", "UTF8", encoding, true, "The client's character set."},
	{"client_min_messages", "notice", choice(messageLevels...), false, "The least severe message that the client is sent."},
	{"DateStyle", "ISO, MDY", dateStyle, true, "The text form of dates and times."},
	{"default_table_access_method", "heap", only("heap"), false, "Has no effect: all tables are stored alike."},
	{"default_tablespace", "", only(""), false, "Has no effect: there are no tablespaces."},
	{"default_toast_compression", "pglz", choice("pglz", "lz4"), false, "Has no effect: all values are compressed alike."},
	{"default_transaction_deferrable", "off", boolean, false, "Has no effect: there are no serializable transactions."},
	{"default_transaction_isolation", ReadCommitted, isolation, false, "The isolation level of each new transaction."},
	{"default_transaction_read_only", "off", boolean, true, "Whether each new transaction is read-only."},
	{"default_with_oids", "off", fixedBoolean("off"), false, "Rows have no OIDs."},
	{"escape_string_warning", "on", boolean, false, "Has no effect: a backslash in a string stands for itself."},
	{"extra_float_digits", "1", floatDigits, false, "Above 0, floats are printed in their shortest exact form. Otherwise they are rounded."},
	{
		"idle_in_transaction_session_timeout", "1h", duration(func(v *Values) *time.Duration { return &v.IdleTimeout }), false,
		"How long a transaction may wait for its client; 0 for ever.",
	},
	{"idle_session_timeout", "0", only("0"), false, "A session outside a transaction may wait for its client for ever."},
	{"in_hot_standby", "off", nil, true, "Whether the server is a standby."},
	{"integer_datetimes", "on", nil, true, "Whether times are held as integers."},
	{"IntervalStyle", "postgres", intervalStyle, true, "The text form of intervals."},
	{"is_superuser", "on", nil, true, "Whether the current role is a superuser."},
	{"jit", "off", boolean, false, "Has no effect: queries are not compiled."},
	{"lc_collate", "C", nil, false, "The order of text."},
	{"lc_ctype", "C", nil, false, "The classes of characters."},
	{"lc_messages", "C", only("C"), false, "The language of messages."},
	{"lc_monetary", "C", only("C"), false, "The locale of amounts of money."},
	{"lc_numeric", "C", only("C"), false, "The locale of numbers."},
	{"lc_time", "C", only("C"), false, "The locale of dates and times."},
	{"lock_timeout", "0", duration(func(v *Values) *time.Duration { return &v.LockTimeout }), false, "Bounds each wait for a locked row or an advisory lock, and a definition's wait for a locked table."},
	{"max_connections", "", nil, false, "The most sessions at once."},
	{"max_identifier_length", "63", nil, false, "The most bytes in a name."},
	{"max_index_keys", "32", nil, false, "The most columns in an index."},
	{"password_encryption", "scram-sha-256", only("scram-sha-256"), false, "How passwords are stored."},
	{
		"portable_catalog", "auto", choice("auto", "on", "off"), false,
		"Whether the catalogs show objects as PostgreSQL could make them. With auto they do so to pg_dump.",
	},
	{"query_memory", "1GB", queryMemory, false, "The most memory that one statement may hold. A transaction's writes spill to disk before they reach it."},
	{"quote_all_identifiers", "off", fixedBoolean("off"), false, "Names are quoted only where they need it."},
	{"role", "none", anyText, false, "The role that SET ROLE chose."},
	{"row_security", "on", boolean, false, "Has no effect: there are no row security policies."},
	{"search_path", `"$user", public`, searchPath, false, "The schemas in which an unqualified name is sought."},
	{"server_encoding", "UTF8", nil, true, "The database's character set."},
	{"server_version", "17.0", nil, true, "The version of PostgreSQL that the server follows."},
	{"server_version_num", "170000", nil, false, "The version of PostgreSQL that the server follows, as a number."},
	{"session_authorization", "", anyText, true, "The session's user."},
	{"session_replication_role", "origin", choice("origin", "replica", "local"), false, "Has no effect: there are no triggers or foreign keys."},
	{"standard_conforming_strings", "on", only("on"), true, "Whether a backslash in a string stands for itself."},
	{
		"statement_timeout", "0", duration(func(v *Values) *time.Duration { return &v.StatementTimeout }), false,
		"How long a statement may run; 0 for ever.",
	},
	{"synchronize_seqscans", "off", boolean, false, "Has no effect: every scan starts at the first row."},
	{"synchronous_commit", "on", choice("on", "off", "local"), false, "Has no effect: every commit is durable when acknowledged."},
	{"temp_tablespaces", "", only(""), false, "Has no effect: there are no tablespaces."},
	{"TimeZone", "UTC", timeZone, true, "The zone in which times are read and shown."},
	{"timezone_abbreviations", "Default", only("Default"), false, "The set of abbreviations of time zones."},
	{"transaction_isolation", ReadCommitted, isolation, false, "The isolation level of this transaction."},
	{"transaction_read_only", "off", boolean, false, "Whether this transaction is read-only."},
	{"transaction_timeout", "0", only("0"), false, "Transactions have no time limit of their own."},
	{"transform_null_equals", "off", fixedBoolean("off"), false, "A comparison with NULL is never true."},
	{"xmloption", "content", choice("content", "document"), false, "Has no effect: there is no xml type."},
})

var byName = func() map[string]*setting {
	m := map[string]*setting{}
	for _, s := range table {
		m[strings.ToLower(s.name)] = s
	}
	return m
}()

func timeZone(v *Values, text string) (string, error) {
	zone, err := datetime.LoadZone(text)
	if err != nil {
		return "", errInvalid
	}
	v.Zone = zone
	return zone.String(), nil
}
