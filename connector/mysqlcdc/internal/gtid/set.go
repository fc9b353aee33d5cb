// Package gtid names transactions, sets of them, and places in a binary log.
package gtid

import (
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/google/uuid"

	"github.com/weirdb/weir/sql"
)

// An ID names one transaction. The zero ID names none.
type ID struct {
	Server uuid.UUID
	Tag    mysql.Tag
	Number int64
}

func (id ID) String() string {
	text := id.Server.String() + ":"
	if tag := id.Tag.String(); tag != "" {
		text += tag + ":"
	}
	return text + strconv.FormatInt(id.Number, 10)
}

// MarshalText spells the ID as MySQL does.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error {
	set, err := Parse(string(text))
	for server, tags := range set.ranges {
		for tag, ranges := range tags {
			*id = ID{Server: server, Tag: tag, Number: ranges[0].Start}
		}
	}
	return err
}

// A Set is a set of transactions. The zero Set is empty. Copies share their memory, so Add is for a Set that Clone has made.
type Set struct{ ranges mysql.MysqlGTIDSet }

// Parse reads a set as MySQL spells it.
func Parse(text string) (Set, error) {
	parsed, err := mysql.ParseMysqlGTIDSet(text)
	if err != nil {
		return Set{}, sql.Errorf(sql.DataCorrupted, "%q is not a set of GTIDs: %v", text, err)
	}
	return Set{ranges: *parsed.(*mysql.MysqlGTIDSet)}, nil
}

func (s Set) String() string { return s.ranges.String() }

// MarshalText spells the set as MySQL does.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}

// Encode returns the set as the replication protocol has it.
func (s Set) Encode() []byte { return s.ranges.Encode() }

// IsEmpty reports whether the set has no transaction.
func (s Set) IsEmpty() bool { return len(s.ranges) == 0 }

// Has reports whether a transaction is in the set.
func (s Set) Has(id ID) bool {
	return s.ranges[id.Server][id.Tag].Contain(mysql.IntervalSlice{{Start: id.Number, Stop: id.Number + 1}})
}

// Covers reports whether every transaction of the other set is in this one.
func (s Set) Covers(other Set) bool { return s.ranges.Contain(&other.ranges) }

// Count returns the number of transactions.
func (s Set) Count() (count int64) {
	for _, tags := range s.ranges {
		for _, ranges := range tags {
			for _, r := range ranges {
				count += r.Stop - r.Start
			}
		}
	}
	return count
}

// Latest returns a server's untagged transaction with the highest number, or the zero ID.
func (s Set) Latest(server uuid.UUID) ID {
	ranges := s.ranges[server][mysql.Tag{}]
	if len(ranges) == 0 {
		return ID{}
	}
	return ID{Server: server, Number: ranges[len(ranges)-1].Stop - 1}
}

// Clone returns a copy that shares no memory with the set.
func (s Set) Clone() Set { return Set{ranges: *s.ranges.Clone().(*mysql.MysqlGTIDSet)} }

// Add puts a transaction in the set.
func (s *Set) Add(id ID) {
	ranges := s.ranges[id.Server][id.Tag]
	if last := len(ranges) - 1; last >= 0 && ranges[last].Stop == id.Number {
		ranges[last].Stop++
		return
	}
	s.include(id.Server, id.Tag, mysql.Interval{Start: id.Number, Stop: id.Number + 1})
}

// Of returns the set that has only one transaction.
func Of(id ID) (s Set) {
	s.Add(id)
	return s
}

// Union returns the transactions that are in either set.
func (s Set) Union(other Set) Set {
	union := s.Clone()
	for server, tags := range other.ranges {
		for tag, ranges := range tags {
			union.include(server, tag, ranges...)
		}
	}
	return union
}

// Without returns the transactions that are not in the other set.
func (s Set) Without(other Set) (rest Set) {
	for server, tags := range s.ranges {
		for tag, ranges := range tags {
			for _, r := range ranges {
				rest.include(server, tag, subtract(r, other.ranges[server][tag])...)
			}
		}
	}
	return rest
}

// subtract returns the parts of a range that are outside some sorted holes.
func subtract(r mysql.Interval, holes mysql.IntervalSlice) (parts mysql.IntervalSlice) {
	for _, hole := range holes {
		if hole.Stop <= r.Start || hole.Start >= r.Stop {
			continue
		}
		if hole.Start > r.Start {
			parts = append(parts, mysql.Interval{Start: r.Start, Stop: hole.Start})
		}
		r.Start = hole.Stop
	}
	if r.Start < r.Stop {
		parts = append(parts, r)
	}
	return parts
}

func (s *Set) include(server uuid.UUID, tag mysql.Tag, ranges ...mysql.Interval) {
	if len(ranges) == 0 {
		return
	}
	if s.ranges == nil {
		s.ranges = mysql.NewMysqlGTIDSet()
	}
	if s.ranges[server] == nil {
		s.ranges[server] = map[mysql.Tag]mysql.IntervalSlice{}
	}
	s.ranges[server][tag] = append(s.ranges[server][tag], ranges...).Normalize()
}
