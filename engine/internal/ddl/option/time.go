package option

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// CheckWatermark refuses the options that need a watermark if the relation has none.
func CheckWatermark(o *catalog.Object) error {
	for _, name := range []string{policy.IdleTimeout, policy.AdvanceWhenIdle, policy.MaxFutureSkew, policy.LateRows} {
		if _, given := o.Options[name]; given && o.Watermark == nil {
			return sql.Errorf(sql.InvalidParameterValue, "option %q needs a watermark", name).
				WithHint("Add WATERMARK FOR column AS column - INTERVAL '5 seconds' to the columns, or leave the option out.")
		}
	}
	return nil
}

// CheckTime checks the options that depend on a new relation's columns and watermark.
func CheckTime(o *catalog.Object) error {
	if err := CheckWatermark(o); err != nil {
		return err
	}
	if _, given := o.Options[policy.TTL]; given {
		return checkTTL(o)
	}
	for _, name := range []string{policy.TTLColumn, policy.TTLRetract} {
		if _, given := o.Options[name]; given {
			return sql.Errorf(sql.InvalidParameterValue, "option %q needs the option %q", name, policy.TTL)
		}
	}
	return nil
}

// checkTTL marks the column that rows expire by, so that it stays the one through renames.
func checkTTL(o *catalog.Object) error {
	name, given := o.Options[policy.TTLColumn]
	column := o.Column(name)
	switch {
	case !given && o.Watermark != nil && len(o.Watermark.Columns) == 1:
		column = o.Watermark.Columns[0]
	case !given:
		return sql.Errorf(sql.InvalidParameterValue, "option %q needs the option %q", policy.TTL, policy.TTLColumn).
			WithHint("Name the timestamp column that a row's age is counted from.")
	case column < 0:
		return sql.Errorf(sql.UndefinedColumn, "column %q named in %s does not exist", name, policy.TTLColumn)
	}
	c := &o.Columns[column]
	if !slices.ContainsFunc([]sql.Kind{sql.Timestamptz, sql.Timestamp, sql.Date}, c.Type.Is) {
		return sql.Errorf(sql.DatatypeMismatch, "%s needs a timestamp or date column, but %q is of type %s", policy.TTLColumn, c.Name, c.Type)
	}
	// Dependants that never hear of an expiry would see a key twice if it were used again.
	if !policy.Of(o).TTLRetract && (!o.AppendOnly || o.PrimaryKey != "") {
		return sql.Errorf(sql.InvalidParameterValue, "%s = false needs an append-only relation with no primary key", policy.TTLRetract).
			WithHint("Leave the option out, so that expiry retracts.")
	}
	c.Expires = true
	delete(o.Options, policy.TTLColumn)
	return nil
}
