package decode

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A column of a domain is decoded as one of the type beneath, which has the domain's default, and is
// NOT NULL if the domain refuses NULL. Its other values are held to the domain once a block has been decoded.

// A domainColumn is a column whose type is a domain, or has one within it.
type domainColumn struct {
	position int
	declared sql.Type
	// checker is nil in a Spec. Each Decoder has its own.
	checker *expr.DomainChecker
}

// takeDomains gives the spec's columns the types beneath their domains, and lists those that must be checked.
func (s *Spec) takeDomains() error {
	s.columns = slices.Clone(s.columns)
	for i, c := range s.columns {
		if c.Hidden || !function.HoldsDomain(c.Type) {
			continue
		}
		if function.DomainCheckID(c.Type) == function.CheckStableDomains {
			return sql.Unsupported("a domain whose check is not immutable, on column %q of a relation with a connector,", c.Name)
		}
		// Whether a message is a dead letter must not depend on which columns are in use.
		s.kept[i] = true
		s.columns[i] = beneathDomain(c)
		if c.Computed != nil {
			continue // Its expression ends in a cast to the domain.
		}
		s.domains = append(s.domains, domainColumn{position: i, declared: c.Type})
	}
	return nil
}

func beneathDomain(c catalog.Column) catalog.Column {
	if _, err := expr.Evaluate(expr.Checked(expr.Null(c.Type)), nil); err != nil {
		c.NotNull = true
	}
	if c.Default == nil && c.IsField() {
		c.Default = expr.DomainDefault(c.Type)
	}
	c.Type = c.Type.Underlying()
	return c
}

func (d *Decoder) prepareDomains() (err error) {
	d.domains = slices.Clone(d.spec.domains)
	for i, c := range d.domains {
		if d.domains[i].checker, err = expr.NewDomainChecker(c.declared); err != nil {
			return err
		}
	}
	return nil
}

// checkDomains fails the rows that have a value which its domain refuses.
func (d *Decoder) checkDomains() {
	for _, c := range d.domains {
		values := d.Out.Rows.Columns[c.position]
		rows := make([]int32, 0, values.Len())
		for row := range values.Len() {
			if !values.IsNull(row) {
				rows = append(rows, int32(row))
			}
		}
		for _, failure := range c.checker.Check(&function.Env{Zone: d.spec.zone}, function.Arg{Vector: values, Mask: -1}, rows) {
			d.failRow(int(failure.Row), c.position, failure.Err)
		}
	}
}
