package sink

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/hive"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// maxFolderName is the longest name that common file systems take. A bucket keeps to it too, so that it can be copied to one.
const maxFolderName = 255

// A partitioner puts rows in folders such as dt=2026-09-30/region=eu.
type partitioner struct {
	// columns is empty for a sink that has no partitions.
	columns []encode.Column
	zone    *time.Location
}

func newPartitioner(out connector.Output) (*partitioner, error) {
	p := &partitioner{zone: out.Spec.Zone}
	list, given := out.Options[OptionPartitionBy]
	if !given {
		return p, nil
	}
	if !out.Spec.Plain {
		return nil, sql.Unsupported("option %q with FORMAT %s", OptionPartitionBy, strings.ToUpper(out.Object.Connector.Format)).
			WithHint("The changes of one key would lose their order across folders. Use FORMAT PLAIN on changes(view).")
	}
	for name := range strings.SplitSeq(list, ",") {
		c, err := findColumn(out.Spec.Columns, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if err := p.checkColumn(c); err != nil {
			return nil, err
		}
		p.columns = append(p.columns, c)
	}
	if len(p.columns) == len(out.Spec.Columns) {
		return nil, sql.Errorf(sql.InvalidParameterValue, "option %q must leave a column for the files", OptionPartitionBy)
	}
	return p, nil
}

// findColumn takes a name as it is spelled, or else as SQL would read it.
func findColumn(columns []encode.Column, name string) (encode.Column, error) {
	identifier := strings.ToLower(name)
	if strings.HasPrefix(name, `"`) {
		identifier = strings.Trim(name, `"`)
	}
	for _, spelling := range []string{name, identifier} {
		if i := slices.IndexFunc(columns, func(c encode.Column) bool { return c.Name == spelling }); i >= 0 {
			return columns[i], nil
		}
	}
	return encode.Column{}, sql.Errorf(sql.UndefinedColumn, "column %q of option %q does not exist", name, OptionPartitionBy)
}

func (p *partitioner) checkColumn(c encode.Column) error {
	switch {
	case slices.Contains(p.columns, c):
		return sql.Errorf(sql.DuplicateColumn, "column %q is in option %q twice", c.Name, OptionPartitionBy)
	case c.Type.Array || slices.ContainsFunc([]sql.Kind{sql.Bytea, sql.JSON, sql.JSONB, sql.Record}, c.Type.Is):
		return sql.Unsupported("partitioning by column %q of type %s", c.Name, c.Type).WithHint("Cast the column to text.")
	case isHidden(c.Name):
		return sql.Errorf(sql.InvalidParameterValue, "readers would pass over the folders of column %q, whose name starts with %q", c.Name, c.Name[:1]).
			WithHint("Rename the column with AS.")
	}
	return nil
}

// fileSpec returns a sink's spec without the columns whose values are in the names of folders.
func (p *partitioner) fileSpec(whole *encode.Spec) *encode.Spec {
	spec := *whole
	spec.Columns = slices.DeleteFunc(slices.Clone(whole.Columns), func(c encode.Column) bool { return slices.Contains(p.columns, c) })
	return &spec
}

// folderOf returns the path of a row's partition.
func (p *partitioner) folderOf(r encode.Row) (string, error) {
	folders := make([]string, len(p.columns))
	for i, c := range p.columns {
		v := r.Value(c)
		folder := feed.Folder{Column: c.Name, Null: v.Null}
		if !v.Null {
			folder.Value = p.spell(c.Type, v)
		}
		// Spark refuses all the output if one folder is named k=, and its own name for the empty string is that for NULL.
		if !v.Null && folder.Value == "" {
			return "", sql.Errorf(sql.InvalidParameterValue, "column %q has an empty string, which cannot name a partition folder", c.Name).
				WithHint("Partition by nullif(column, ''), which makes it NULL, or put a word in its place.")
		}
		folders[i] = hive.Name(folder)
		if len(folders[i]) > maxFolderName {
			return "", sql.Errorf(sql.ProgramLimitExceeded, "a value of column %q makes a folder name of %d bytes, and the limit is %d", c.Name, len(folders[i]), maxFolderName).
				WithHint("Partition by a shorter value, such as left(column, 50) or md5(column).")
		}
	}
	return strings.Join(folders, "/"), nil
}

func (p *partitioner) spell(t sql.Type, v sql.Value) string {
	if t.Is(sql.Bool) {
		return strconv.FormatBool(v.Word != 0)
	}
	return string(codec.AppendText(nil, t, v, p.zone))
}

// covers reports whether a file lies in a folder that could be one of the sink's partitions, or beneath one.
func (p *partitioner) covers(file string) bool {
	folders := hive.Folders(file)
	if len(folders) < len(p.columns) {
		return false
	}
	return slices.EqualFunc(folders[:len(p.columns)], p.columns, func(f feed.Folder, c encode.Column) bool { return f.Column == c.Name })
}
