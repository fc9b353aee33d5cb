package feed

import (
	"maps"
	"slices"
)

// A Position says how much of a source has been read. The zero value is the
// source's start. It is stored as JSON.
type Position struct {
	// Offsets holds each partition's next offset. A file source has only
	// partition 0, whose offset counts the bytes read from all its files.
	Offsets map[int32]int64 `json:"offsets,omitempty"`
	// TopicID tells a topic from a later one of the same name.
	TopicID string `json:"topicID,omitempty"`
	// Remade says that reading began in an earlier topic of the same name.
	Remade bool `json:"remade,omitempty"`
	// Histories identifies what has been read of each Kafka partition. Format 1 has none.
	Histories map[int32]History `json:"histories,omitempty"`
	// Files holds a file source's progress by path.
	Files map[string]FileProgress `json:"files,omitempty"`
	// Commit says which upstream transactions have been applied, if they are followed.
	Commit Commit `json:"commit,omitzero"`
}

// FileProgress says how much of one file has been read.
type FileProgress struct {
	// Order counts the files that were begun before this one.
	Order int   `json:"order,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Head is a checksum of the first bytes read, which tells a file from its replacement.
	Head uint32 `json:"head,omitempty"`
}

// A Mark moves one partition of a Position. It is stored as JSON.
type Mark struct {
	Partition int32 `json:"partition,omitempty"`
	// Offset is the partition's next offset.
	Offset   int64        `json:"offset"`
	TopicID  string       `json:"topicID,omitempty"`
	File     string       `json:"file,omitempty"`
	Progress FileProgress `json:"progress,omitzero"`
	Commit   Commit       `json:"commit,omitzero"`
	// History, unless nil, replaces the partition's. It may reach beyond Offset.
	History *History `json:"history,omitempty"`
}

// Before returns the mark just before the message at an offset in the block that m ends.
func (m Mark) Before(offset int64) Mark {
	if m.File != "" {
		m.Progress.Bytes, m.Progress.Head = m.Progress.Bytes-(m.Offset-offset), 0
	}
	m.Offset = offset
	return m
}

// Apply moves p to m. It changes p's maps, so a copy that must last is a Clone.
func (p *Position) Apply(m Mark) {
	if m.TopicID != "" && m.TopicID != p.TopicID {
		// A topic that had no id is given one when its cluster is upgraded, and stays the same topic.
		if p.TopicID != "" {
			p.Offsets, p.Histories, p.Remade = nil, nil, true
		}
		p.TopicID = m.TopicID
	}
	if p.Offsets == nil {
		p.Offsets = map[int32]int64{}
	}
	p.applyHistory(m)
	p.Offsets[m.Partition] = m.Offset
	p.Commit.apply(m)
	if m.File != "" {
		if p.Files == nil {
			p.Files = map[string]FileProgress{}
		}
		p.Files[m.File] = m.Progress
	}
}

func (p *Position) applyHistory(m Mark) {
	history, known := p.Histories[m.Partition]
	switch {
	case m.History != nil:
		history = *m.History
	case !known:
		return
	case m.Offset > p.Offsets[m.Partition]:
		history.Epochs = nil // The records since may be of any later one.
	}
	if p.Histories == nil {
		p.Histories = map[int32]History{}
	}
	p.Histories[m.Partition] = history.Before(m.Offset)
}

// Reached reports whether everything before target has been read.
func (p Position) Reached(target Position) bool {
	if target.TopicID != "" && p.TopicID != target.TopicID {
		return false
	}
	for partition, offset := range target.Offsets {
		// An offset from before a rewind is of records that the log no longer has.
		if p.Offsets[partition] < offset || p.Histories[partition].Rewinds < target.Histories[partition].Rewinds {
			return false
		}
	}
	for path, file := range target.Files {
		if p.Files[path].Bytes < file.Bytes {
			return false
		}
	}
	return true
}

// Clone returns a copy that shares no memory with p.
func (p Position) Clone() Position {
	p.Offsets, p.Histories, p.Files, p.Commit = maps.Clone(p.Offsets), maps.Clone(p.Histories), maps.Clone(p.Files), p.Commit.clone()
	return p
}

// Begun reports whether any mark has been applied.
func (p Position) Begun() bool { return len(p.Offsets) > 0 }

// Partitions lists, in order, the partitions that have had a mark.
func (p Position) Partitions() []int32 { return slices.Sorted(maps.Keys(p.Offsets)) }

// Offset returns a partition's next offset.
func (p Position) Offset(partition int32) int64 { return p.Offsets[partition] }

// ReplacedBy reports whether m is in another log than p, as when a topic has been made anew. The offsets of p then mean nothing.
func (p Position) ReplacedBy(m Mark) bool {
	return p.TopicID != "" && m.TopicID != "" && m.TopicID != p.TopicID
}

// RewoundBy reports whether m moves its partition back within the same log.
func (p Position) RewoundBy(m Mark) bool {
	return m.TopicID == p.TopicID && m.Offset < p.Offsets[m.Partition]
}

// OutOfOrder returns the mark to record when a chunk that was taken before m's has not been wholly applied.
// It leaves out what m says of the upstream database, which holds only once all that came before is applied.
func (m Mark) OutOfOrder() Mark {
	m.Commit = Commit{}
	return m
}

// AppendMark adds m to marks, and drops those that it makes needless.
func AppendMark(marks []Mark, m Mark) []Mark {
	marks = slices.DeleteFunc(marks, func(old Mark) bool {
		return old.Partition == m.Partition && old.File == m.File && old.TopicID == m.TopicID && (old.History == nil || m.History != nil)
	})
	return append(marks, m)
}
