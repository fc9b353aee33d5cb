package ddl

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// The statements that tune PostgreSQL's storage find nothing to do here. What they name must exist all the same.

// CheckMaintenance checks the names of VACUUM and its kin.
func CheckMaintenance(r names.Resolver, s *parser.Maintenance) error {
	for _, target := range s.Targets {
		o, err := r.Existing(target.Relation)
		if err != nil {
			return err
		}
		for _, column := range target.Columns {
			if _, err := findColumn(o, column.Name); err != nil {
				return err
			}
		}
		if err := checkIndexOf(r.Catalog, o, target.Index); err != nil {
			return err
		}
	}
	return nil
}

func checkTuning(a *alteration, c parser.Tune) error {
	if a.new.Kind == catalog.View || a.new.Kind == catalog.Sequence || a.new.Kind == catalog.Sink {
		return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.new))
	}
	if c.Column != "" {
		_, err := findColumn(a.new, c.Column)
		return err
	}
	return checkIndexOf(a.Catalog, a.new, c.Index)
}

// checkIndexOf refuses a name that is neither empty nor that of an index of the relation.
func checkIndexOf(c *catalog.Catalog, relation *catalog.Object, name string) error {
	if name == "" || name == relation.PrimaryKey {
		return nil
	}
	switch index := c.Find(relation.Schema, name); {
	case index == nil:
		return sql.Errorf(sql.UndefinedObject, "index %q for table %q does not exist", name, relation.Name)
	case index.Kind != catalog.Index || index.On != relation.ID:
		return sql.Errorf(sql.WrongObjectType, "%q is not an index for table %q", name, relation.Name)
	default:
		return nil
	}
}
