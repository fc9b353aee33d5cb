package decode

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// includeFolder, with the name that a partition folder gives its column, is the Include of a column that the folder fills. It is never stored.
const includeFolder = "folder:"

// UnderFolders returns a relation as it is read from the files beneath some partition folders: the columns that those
// name are no fields, whatever a file holds. It returns obj itself if they name none.
func UnderFolders(obj *catalog.Object, folders []feed.Folder) *catalog.Object {
	columns := slices.Clone(obj.Columns)
	filled := false
	// Of two folders with one name, the inner one counts.
	for _, folder := range slices.Backward(folders) {
		i := slices.IndexFunc(obj.Columns, func(c catalog.Column) bool { return c.IsField() && c.FieldName() == folder.Column })
		if i < 0 {
			i = slices.IndexFunc(obj.Columns, func(c catalog.Column) bool {
				return c.IsField() && looseMember(c.FieldName()) == looseMember(folder.Column)
			})
		}
		if i >= 0 && columns[i].IsField() {
			columns[i].Include, filled = includeFolder+folder.Column, true
		}
	}
	if !filled {
		return obj
	}
	under := *obj
	under.Columns = columns
	return &under
}

// isOfFile reports whether an included column has one value for a whole file.
func isOfFile(c catalog.Column) bool {
	return c.Include == "file" || strings.HasPrefix(c.Include, includeFolder)
}

// fillOfFile fills such a column, whose value it reads once.
func (d *Decoder) fillOfFile(column int) {
	if len(d.origins) == 0 {
		return
	}
	c, v := d.spec.columns[column], d.Out.Rows.Columns[column]
	one := sql.NewVector(c.Type, 1)
	err := d.appendOfFile(one, c)
	value := sql.Value{Null: true}
	if err == nil {
		value = one.Value(0)
	}
	if err == nil && value.Null && c.NotNull {
		err = errNull
	}
	for row := range d.origins {
		v.Append(value)
		if err != nil {
			d.failRow(row, column, err)
		}
	}
}

func (d *Decoder) appendOfFile(v *sql.Vector, c catalog.Column) error {
	name, ofFolder := strings.CutPrefix(c.Include, includeFolder)
	if !ofFolder {
		return d.parse(v, []byte(strings.ToValidUTF8(d.Block.Files.File.Name, "\ufffd")))
	}
	for _, folder := range slices.Backward(d.Block.Folders) {
		if folder.Column != name {
			continue
		}
		// DuckDB has named a folder so, and a text can be that word.
		spelledNull := !isString(c.Type) && (folder.Value == "" || strings.EqualFold(folder.Value, "null"))
		if folder.Null || spelledNull {
			break
		}
		if err := checkText([]byte(folder.Value)); err != nil {
			return err
		}
		return d.parse(v, []byte(folder.Value))
	}
	v.AppendNull()
	return nil
}
