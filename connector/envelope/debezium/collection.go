package debezium

import (
	"strings"

	"github.com/weirdb/weir/connector/internal/option"
)

// Follows returns a test of whether a data collection, as an END names it, is the upstream table of a relation with these options and this topic.
//
//	PostgreSQL, Db2   schema.table            in the topic PREFIX.schema.table
//	MySQL, MongoDB    database.table          in the topic PREFIX.database.table
//	SQL Server        database.schema.table   in the topic PREFIX.database.schema.table
//	Oracle            database.schema.table   in the topic PREFIX.schema.table
func Follows(options option.Set, topic string) func(collection string) bool {
	if name := options[optionCollection]; name != "" {
		return func(collection string) bool { return endsWithName(name, collection) || endsWithName(collection, name) }
	}
	transactions := options[OptionTransactions]
	prefix := transactions[:strings.LastIndexByte(transactions, '.')+1]
	name, prefixed := strings.CutPrefix(topic, prefix)
	if !prefixed || prefix == "" {
		_, name, _ = strings.Cut(topic, ".")
	}
	// If the topic does not name a database, any database's table matches.
	anyDatabase := strings.Count(name, ".") == 1
	return func(collection string) bool {
		_, inDatabase, _ := strings.Cut(collection, ".")
		return endsWithName(topic, collection) || anyDatabase && strings.Contains(inDatabase, ".") && endsWithName(topic, inDatabase)
	}
}

// endsWithName reports whether the last parts of a dotted name are suffix.
// Debezium writes an underscore for a character that a topic's name cannot have.
func endsWithName[T string | []byte](name string, suffix T) bool {
	i := len(name) - 1
	for j := len(suffix) - 1; j >= 0; j-- {
		switch c := suffix[j]; {
		case i < 0:
			return false
		case name[i] == c, name[i] == '_' && !fitsTopic(c) && !continuesCharacter(c):
			i--
		case name[i] != '_' || !continuesCharacter(c):
			return false
		}
	}
	return i < 0 || name[i] == '.'
}

func fitsTopic(c byte) bool {
	return c == '.' || c == '-' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func continuesCharacter(c byte) bool { return c&0xc0 == 0x80 }
