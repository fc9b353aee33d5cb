package expr

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/record"
)

// Checked returns e held to the constraints of every domain in its type. It returns e itself if there is none.
func Checked(e *Expr) *Expr {
	if !function.HoldsDomain(e.Type) {
		return e
	}
	return call(function.DomainCheckID(e.Type), e.Type, e)
}

// IsDomainCheck reports whether e is a call that Checked, or a cast to a domain, has made.
func (e *Expr) IsDomainCheck() bool {
	return e.Func == function.CheckDomains || e.Func == function.CheckStableDomains
}

// TriedType returns the type as which a call of pg_input_is_valid or its kin reads text. It is zero for any other e.
func (e *Expr) TriedType() sql.Type {
	if name := e.Name(); name == function.Typed(function.InputIsValid) || name == function.Typed(function.InputErrorInfo) {
		return e.Args[1].Type
	}
	return sql.Type{}
}

// Encode returns an expression as a domain stores it.
func Encode(e *Expr) json.RawMessage {
	encoded, err := json.Marshal(e)
	if err != nil {
		panic("expr: encode an expression: " + err.Error())
	}
	return encoded
}

// Decode returns the expression that Encode wrote, or nil for none.
func Decode(encoded json.RawMessage) (e *Expr) {
	if encoded == nil {
		return nil
	}
	if err := json.Unmarshal(encoded, &e); err != nil {
		panic("expr: decode an expression of a domain: " + err.Error())
	}
	return e
}

// DomainDefault returns the default of a domain, or nil if t is no domain or has none. It has yet to be cast to t.
func DomainDefault(t sql.Type) *Expr {
	if !t.IsDomain() {
		return nil
	}
	return Decode(t.Domain().Default)
}

// A DomainChecker holds values of one type to the constraints of the domains in it. One goroutine uses it.
type DomainChecker struct {
	// t is the type, and plain that type without the domains directly over it.
	t, plain sql.Type
	notNull  bool
	// conditions has those of the innermost domain first.
	conditions []domainCondition
	// parts has a checker for the elements of an array, or one for each field. It has nil for what holds no domain.
	parts []*DomainChecker

	// These hold the elements or fields that a parent is having checked, and the parent's row of each.
	values *sql.Vector
	owners []int32
}

type domainCondition struct {
	name string
	// violated selects the values that make the condition false.
	violated *Program
}

// NewDomainChecker returns the checker of a type, or nil if that holds no domain.
func NewDomainChecker(t sql.Type) (*DomainChecker, error) {
	if !function.HoldsDomain(t) {
		return nil, nil
	}
	c := &DomainChecker{t: t, plain: t, values: sql.NewVector(t, 0)}
	for ; c.plain.IsDomain(); c.plain = c.plain.Domain().Base {
		var own []domainCondition
		for _, check := range c.plain.Domain().Checks {
			violated, err := CompileWhere(IsFalse(Decode(check.Condition)))
			if err != nil {
				return nil, err
			}
			own = append(own, domainCondition{check.Name, violated})
		}
		c.conditions = append(own, c.conditions...)
		c.notNull = c.notNull || c.plain.Domain().NotNull != ""
	}
	var within []sql.Type
	if c.plain.Array {
		within = append(within, c.plain.Elem())
	}
	for _, f := range c.plain.Fields() {
		within = append(within, f.Type)
	}
	for _, part := range within {
		checker, err := NewDomainChecker(part)
		if err != nil {
			return nil, err
		}
		c.parts = append(c.parts, checker)
	}
	return c, nil
}

// Check implements function.DomainChecker.
func (c *DomainChecker) Check(env *function.Env, values function.Arg, rows []int32) []Failure {
	// A stop would be taken for the fault of a row. The evaluation around this one looks for it between batches.
	var unstoppable function.Env
	if env != nil {
		unstoppable = *env
	}
	unstoppable.Interrupter, unstoppable.MaxBytes = nil, 0
	if !values.IsConst() {
		return c.check(&unstoppable, values.Vector, rows)
	}
	var failures []Failure
	for _, shared := range c.check(&unstoppable, values.Vector, []int32{0}) {
		for _, row := range rows {
			failures = append(failures, Failure{Row: row, Err: shared.Err})
		}
	}
	return failures
}

func (c *DomainChecker) check(env *function.Env, values *sql.Vector, rows []int32) []Failure {
	failures := c.checkParts(env, values, rows)
	if c.notNull && values.HasNulls() {
		for _, row := range rows {
			if values.IsNull(int(row)) {
				failures = append(failures, Failure{Row: row, Err: sql.Errorf(sql.NotNullViolation, "domain %s does not allow null values", c.t)})
			}
		}
	}
	for _, condition := range c.conditions {
		result := condition.violated.EvalRows(env, []*sql.Vector{values}, values.Len(), rows)
		failures = append(failures, result.Failures...)
		if len(result.Rows) == 0 {
			continue
		}
		violation := sql.Errorf(sql.CheckViolation, `value for domain %s violates check constraint "%s"`, c.t, condition.name)
		for _, row := range result.Rows {
			failures = append(failures, Failure{Row: row, Err: violation})
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int { return cmp.Compare(a.Row, b.Row) })
	return slices.CompactFunc(failures, func(a, b Failure) bool { return a.Row == b.Row })
}

// checkParts checks the elements or the fields of the values.
func (c *DomainChecker) checkParts(env *function.Env, values *sql.Vector, rows []int32) (failures []Failure) {
	for position, part := range c.parts {
		if part == nil {
			continue
		}
		part.values.Reset()
		part.owners = part.owners[:0]
		for _, row := range rows {
			if !values.IsNull(int(row)) {
				c.takeParts(position, values.Bytes(int(row)), row)
			}
		}
		all := make([]int32, len(part.owners))
		for i := range all {
			all[i] = int32(i)
		}
		for _, failure := range part.check(env, part.values, all) {
			failures = append(failures, Failure{Row: part.owners[failure.Row], Err: failure.Err})
		}
	}
	return failures
}

// takeParts gives the checker at a position in parts what it is to check of one row's value.
func (c *DomainChecker) takeParts(position int, value []byte, row int32) {
	part := c.parts[position]
	if c.plain.Array {
		for _, element := range array.Of(part.t, value).All() {
			part.values.Append(element)
			part.owners = append(part.owners, row)
		}
		return
	}
	var f record.Field
	for range position + 1 {
		f, value = record.Cut(value)
	}
	part.values.Append(f.Value)
	part.owners = append(part.owners, row)
}
