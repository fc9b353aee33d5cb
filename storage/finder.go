package storage

import (
	"bytes"
	"slices"
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// A Finder looks up the rows of one relation by key, many keys at a time. It is safe for concurrent use.
// The rows that it gives are as changelog.AppendRow wrote them, and valid only during the call that takes them.
type Finder struct {
	snapshot *Snapshot
	version  *version
	// below, unless nil, hides the keys from there on.
	below []byte
	// later lists the changes that are taken back.
	later []*Rewind
}

// Finder returns the finder of a relation that has a key. It is valid for as long as the snapshot is.
func (s *Snapshot) Finder(id changelog.RelationID) (*Finder, error) {
	v, err := s.version(id)
	if err != nil {
		return nil, err
	}
	return &Finder{snapshot: s, version: v}, nil
}

// Below returns a finder of only those rows that a scan has passed, given where it resumes. The keys must be unique.
func (f Finder) Below(resume []byte) *Finder {
	f.below = resume
	return &f
}

// Empty reports whether the finder is known to have no rows.
func (f *Finder) Empty() bool {
	return f.below != nil && len(f.below) == 0 || f.version.rows == 0 && f.later == nil
}

func (f *Finder) hides(key []byte) bool { return f.below != nil && bytes.Compare(key, f.below) >= 0 }

// A Found takes the row of a key, given by its number. An error ends the search, and is returned as it is.
type Found func(i int, row []byte) error

// Find gives found the row of each of n whole keys that has one, in no order. If a key has several, that is the first.
// Where keys are unique, the cache keeps the rows that are found, and those that are written from now on.
func (f *Finder) Find(n int, key func(i int) []byte, found Found) error {
	if f.version.layout.Unique {
		f.version.relation.mirror.open(f.version.generation)
	}
	room := searchRooms.Get().(*searchRoom)
	defer searchRooms.Put(room)
	room.items = slices.Grow(room.items[:0], n)
	s := search{Finder: f, key: key, found: found, wanted: room.items, room: room}
	for i := range n {
		if !f.hides(key(i)) {
			s.wanted = append(s.wanted, keysort.Item{Ref: uint64(i)})
		}
	}
	for _, answer := range []func(*search) error{(*search).rewound, (*search).mirrored, (*search).stored} {
		if err := answer(&s); err != nil || len(s.wanted) == 0 {
			return err
		}
	}
	return nil
}

// A search is a Find under way. Each of its stages answers for some keys, and leaves the others wanted.
type search struct {
	*Finder
	key    func(i int) []byte
	found  Found
	wanted []keysort.Item
	room   *searchRoom
}

// A searchRoom is the memory of a search, which another uses again.
type searchRoom struct {
	items []keysort.Item
	// rows has copies of those in the mirror, and places says where.
	rows   []byte
	places [mirroredKeys]rowPlace
}

var searchRooms = sync.Pool{New: func() any { return new(searchRoom) }}

func (s *search) keyOf(item keysort.Item) []byte { return s.key(int(item.Ref)) }

// rewound answers for the keys whose changes are taken back.
func (s *search) rewound() error {
	if s.later == nil {
		return nil
	}
	changes := readRewinds(s.later)
	defer changes.close()
	left := s.wanted[:0]
	for _, item := range s.wanted {
		var changed bool
		err := changes.eachFormer(changes.under(s.keyOf(item)), func(_, row []byte, existed bool) error {
			changed = true
			if !existed {
				return nil
			}
			return s.found(int(item.Ref), row)
		})
		if err != nil {
			return err
		}
		if !changed {
			left = append(left, item)
		}
	}
	s.wanted = left
	return nil
}

// mirrored answers for the keys that the cache can tell about.
func (s *search) mirrored() error {
	if s.version.rows == 0 {
		s.wanted = nil
	}
	if !s.version.layout.Unique {
		return nil
	}
	left, room := s.wanted[:0], s.room
	for part := range slices.Chunk(s.wanted, mirroredKeys) {
		var whole bool
		places := room.places[:len(part)]
		room.rows, whole = s.version.relation.mirror.read(s.version, func(i int) []byte { return s.keyOf(part[i]) }, places, room.rows[:0])
		for i, place := range places {
			if place != nowhere {
				if err := s.found(int(part[i].Ref), room.rows[place.start:place.end]); err != nil {
					return err
				}
			} else if !whole {
				left = append(left, part[i])
			}
		}
	}
	s.wanted = left
	return nil
}

// stored answers for all other keys. In their order, neighbours share the work of finding a file and reading a block.
func (s *search) stored() error {
	reader := s.snapshot.newKeyReader(s.version, len(s.wanted))
	defer reader.close()
	var read []keyedRow
	var rows []byte
	fill := func() {
		if s.version.layout.Unique {
			s.version.relation.mirror.fill(s.version, read)
		}
		read, rows = read[:0], rows[:0]
	}
	defer fill()
	return s.eachDistinct(func(key []byte, same []keysort.Item) error {
		if len(read) == mirroredKeys || len(rows) > changelog.BatchBytes {
			fill()
		}
		start, present := len(rows), false
		err := reader.read(key, func(row []byte) { rows, present = append(rows, row...), true })
		if !present || err != nil {
			return err
		}
		read = append(read, keyedRow{key: key, row: rows[start:], present: true})
		return s.give(same, rows[start:])
	})
}

// eachDistinct visits the wanted keys in order, each once, with the items that want it.
func (s *search) eachDistinct(visit func(key []byte, same []keysort.Item) error) error {
	keysort.Sort(s.wanted, func(i uint64) []byte { return s.key(int(i)) })
	for rest := s.wanted; len(rest) > 0; {
		key, n := s.keyOf(rest[0]), 1
		for n < len(rest) && bytes.Equal(s.keyOf(rest[n]), key) {
			n++
		}
		if err := visit(key, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (s *search) give(items []keysort.Item, row []byte) error {
	for _, item := range items {
		if err := s.found(int(item.Ref), row); err != nil {
			return err
		}
	}
	return nil
}

// FindStarting gives found each row whose key starts with one of n prefixes, which are leading columns of the key.
// It gives the row's key too. The keys must be unique.
func (f *Finder) FindStarting(n int, prefix func(i int) []byte, found func(i int, key, row []byte) error) error {
	s := search{Finder: f, key: prefix, wanted: make([]keysort.Item, n)}
	for i := range n {
		s.wanted[i].Ref = uint64(i)
	}
	reader, changes := f.snapshot.newKeyReader(f.version, fewKeys), readRewinds(f.later)
	defer reader.close()
	defer changes.close()
	return s.eachDistinct(func(prefix []byte, same []keysort.Item) error {
		give := func(key, row []byte) error {
			for i := 0; i < len(same) && !f.hides(key); i++ {
				if err := found(int(same[i].Ref), key, row); err != nil {
					return err
				}
			}
			return nil
		}
		present := rowStream{items: reader.startingWith(prefix), buffer: &reader.row}
		if err := changes.merge(prefix, &present, give); err != nil {
			return err
		}
		return present.giveBelow(nil, give)
	})
}

// A rowStream gives the rows of a relation with unique keys in order, a stretch at a time.
type rowStream struct {
	items  delta.Source
	buffer *[]byte
	// head, unless nil, has been read and not given.
	head  *delta.Item
	ended bool
}

// giveBelow gives the rows below a key, and passes over that key's own. With nil it gives all that are left.
func (s *rowStream) giveBelow(key []byte, give func(key, row []byte) error) (err error) {
	for !s.ended {
		if s.head == nil {
			s.head, err = s.items.Next()
		}
		if s.head == nil {
			s.ended = true
			return err
		}
		order := -1
		if key != nil {
			order = bytes.Compare(s.head.Key, key)
		}
		if order > 0 {
			return nil
		}
		item := s.head
		s.head = nil
		if order == 0 {
			continue
		}
		row, err := item.Row(s.buffer)
		if err == nil {
			err = give(item.Key, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
