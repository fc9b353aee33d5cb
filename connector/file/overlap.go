package file

import (
	"path"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/s3"
	"github.com/weirdb/weir/connector/file/internal/s3store"
	"github.com/weirdb/weir/connector/file/internal/sink"
	"github.com/weirdb/weir/connector/file/internal/store"
)

// extensions has that of a sink's files in each format.
var extensions = map[string]string{"json": "jsonl", "csv": "csv", "parquet": "parquet"}

func readsLocal(source, out *catalog.Connector, env connector.Env) bool {
	pattern, badPattern := store.Path(env.Files, source.Options, optionPath)
	folder, badFolder := store.Path(env.Files, out.Options, sink.OptionPath)
	return badPattern == nil && badFolder == nil && takesOutput(pattern, folder, out)
}

func readsS3(source, out *catalog.Connector, _ connector.Env) bool {
	return s3.SameBucket(source.Options, out.Options) && takesOutput(source.Options[s3store.OptionPattern], strings.Trim(out.Options[sink.OptionS3Path], "/"), out)
}

// takesOutput reports whether a pattern matches a file such as a sink writes beneath a folder.
func takesOutput(text, folder string, out *catalog.Connector) bool {
	pattern, err := store.ParsePattern(text)
	if err != nil {
		return false
	}
	for column := range strings.FieldsFuncSeq(out.Options[sink.OptionPartitionBy], func(r rune) bool { return r == ',' || r == ' ' }) {
		folder = path.Join(folder, column+"=0")
	}
	return pattern.Matches(path.Join(folder, "part-0-0."+extensions[out.Encode]))
}

func localEnd(c *catalog.Connector) string { return path.Clean(c.Options[optionPath]) }

func s3End(c *catalog.Connector) string {
	return path.Join(s3.BucketName(c.Options), c.Options[s3store.OptionPattern], c.Options[sink.OptionS3Path])
}

// patternsOverlap reports whether two paths may name the same file: they agree until one of them ends a folder's name or has a wildcard.
// An absolute path may be any relative one.
func patternsOverlap(a, b string) bool {
	start := func(pattern string) string {
		if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
			return pattern[:i]
		}
		return strings.TrimPrefix(pattern+"/", "./")
	}
	a, b = start(a), start(b)
	return path.IsAbs(a) != path.IsAbs(b) || strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
