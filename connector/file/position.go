package file

import "github.com/weirdb/weir/connector/internal/feed"

// A position says how much of each file has been read. It is stored as one partition, with a split for each file.
type position struct {
	// offset counts the bytes that have been read from all the files.
	offset int64
	files  map[string]fileProgress
}

// fileProgress says how much of one file has been read.
type fileProgress struct {
	// Order counts the files that were begun before this one.
	Order int
	Bytes int64
	// Head is a checksum of the first bytes read, which tells a file from its replacement. It is zero if it is not known.
	Head uint32
}

func (p fileProgress) pack() feed.Split {
	return feed.Split{Offset: p.Bytes, State: feed.PackNumbers(int64(p.Order), p.Bytes, int64(p.Head))}
}

func unpackProgress(split feed.Split) fileProgress {
	p := fileProgress{Bytes: split.Offset}
	numbers := feed.UnpackNumbers(split.State)
	if len(numbers) < 3 {
		return p
	}
	p.Order = int(numbers[0])
	// If the offset has been moved back into its block, the checksum may cover bytes after it.
	if numbers[1] == split.Offset {
		p.Head = uint32(numbers[2])
	}
	return p
}

func (p position) pack() feed.Position {
	splits := make(map[string]feed.Split, len(p.files))
	for name, progress := range p.files {
		splits[name] = progress.pack()
	}
	return feed.Position{Offsets: map[int32]int64{0: p.offset}, Splits: splits}
}

func unpackPosition(stored feed.Position) position {
	files := make(map[string]fileProgress, len(stored.Splits))
	for name, split := range stored.Splits {
		files[name] = unpackProgress(split)
	}
	return position{offset: stored.Offsets[0], files: files}
}
