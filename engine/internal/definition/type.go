package definition

import (
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// userType writes a composite type or an enum.
func userType(o *catalog.Object) string {
	var entries []string
	for _, f := range o.Type.Fields() {
		entries = append(entries, identifier(f.Name)+" "+f.Type.Declared())
	}
	if !o.Type.IsEnum() {
		return head(o) + " AS " + block(entries)
	}
	for _, label := range o.Type.Labels() {
		entries = append(entries, literal(label.Name))
	}
	return head(o) + " AS ENUM " + block(entries)
}

// createDomain writes a domain. A check that is NOT VALID is written as any other, since a new domain has no values.
func createDomain(w writer, o *catalog.Object) (string, error) {
	d := o.Type.Domain()
	lines := []string{head(o) + " AS " + d.Base.Declared()}
	value, err := DomainDefault(w.catalog, o)
	switch {
	case err != nil:
		return "", err
	case value != "":
		lines = append(lines, "DEFAULT "+AsDefault(value))
	case expr.DomainDefault(d.Base) != nil:
		lines = append(lines, "DEFAULT NULL")
	}
	if d.NotNull != "" {
		lines = append(lines, constraintName(o, d.NotNull, nil, "not_null")+"NOT NULL")
	}
	for _, check := range d.Checks {
		condition, err := DomainCondition(w.catalog, o, check)
		if err != nil {
			return "", err
		}
		lines = append(lines, "CONSTRAINT "+identifier(check.Name)+" CHECK ("+condition+")")
	}
	return strings.Join(lines, "\n    "), nil
}

// DomainDefault returns the default of a domain as Create writes it. It is empty if there is none.
func DomainDefault(c *catalog.Catalog, o *catalog.Object) (string, error) {
	value := expr.DomainDefault(o.Type)
	if value == nil {
		return "", nil
	}
	return Expression(c, o.AsTable(), o.Type.Domain().DefaultText, value, o.Type.Underlying())
}

// DomainCondition returns the condition of a domain's check as Create writes it.
func DomainCondition(c *catalog.Catalog, o *catalog.Object, check sql.DomainCheck) (string, error) {
	condition, err := Expression(c, o.AsTable(), check.Text, expr.Decode(check.Condition), sql.Type{})
	return parser.WithUpperValue(condition), err
}

// Type implements bind.TypeFinder.
func (r resolver) Type(name parser.Name) (*catalog.Object, error) {
	if name.Schema != "" {
		return r.catalog.FindType([]string{name.Schema}, name.Name), nil
	}
	return r.catalog.FindType(r.path, name.Name), nil
}
