package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// An Outline says which constructs a query has, at any depth.
type Outline struct {
	// Streaming says that it has a clause that PostgreSQL's grammar lacks.
	Streaming bool
	// Grouped says that it has a GROUP BY.
	Grouped bool
	// Functions lists the names of those that it calls, without schemas.
	Functions []string
}

// Outline describes the query.
func (q *Query) Outline() Outline {
	o := Outline{Streaming: q.Emit != Emit{} || len(q.Marks.AsOf)+len(q.Marks.ProcessingTime) > 0}
	o.visit(q.Node.ProtoReflect())
	return o
}

func (o *Outline) visit(m protoreflect.Message) {
	switch node := m.Interface().(type) {
	case *pg.SelectStmt:
		o.Grouped = o.Grouped || len(node.GroupClause) > 0
	case *pg.FuncCall:
		o.Functions = append(o.Functions, optionValue(node.Funcname[len(node.Funcname)-1]))
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				o.visit(v.List().Get(i).Message())
			}
		default:
			o.visit(v.Message())
		}
		return true
	})
}
