package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql"
)

// Calls lists the calls of functions in a tree. Their order is the same for every text that gives the tree.
func Calls(tree protoreflect.ProtoMessage) []*pg.FuncCall { return Nodes[*pg.FuncCall](tree) }

// Nodes lists the nodes of one type in a tree, in an order that depends only on the tree.
func Nodes[N any](tree protoreflect.ProtoMessage) (found []N) {
	var visit func(protoreflect.Message)
	visit = func(m protoreflect.Message) {
		if n, wanted := m.Interface().(N); wanted {
			found = append(found, n)
		}
		if _, isChoice := m.Interface().(*pg.Node); isChoice {
			if chosen := m.WhichOneof(m.Descriptor().Oneofs().Get(0)); chosen != nil {
				visit(m.Get(chosen).Message())
			}
			return
		}
		fields := m.Descriptor().Fields()
		for i := range fields.Len() {
			switch field := fields.Get(i); {
			case field.Message() == nil || !m.Has(field):
			case field.IsList():
				list := m.Get(field).List()
				for j := range list.Len() {
					visit(list.Get(j).Message())
				}
			default:
				visit(m.Get(field).Message())
			}
		}
	}
	visit(tree.ProtoReflect())
	return found
}

// RenameCalls returns an expression in which some calls, by their positions in Calls, name other functions.
// If none has to change, the text is returned as it is.
func RenameCalls(text string, names map[int]Name) (string, error) {
	e, err := ParseExpr(text)
	if err != nil {
		return "", err
	}
	var places []*[]*pg.Node
	for _, call := range Calls(e.Node) {
		places = append(places, &call.Funcname)
	}
	return renameParts(text, e, places, names)
}

// RenameTypes is RenameCalls for the names of types, by their positions in Nodes.
func RenameTypes(text string, names map[int]Name) (string, error) {
	e, err := ParseExpr(text)
	if err != nil {
		return "", err
	}
	var places []*[]*pg.Node
	for _, t := range Nodes[*pg.TypeName](e.Node) {
		places = append(places, &t.Names)
	}
	return renameParts(text, e, places, names)
}

// renameParts gives some of the names in a parsed expression other parts, and returns its text.
func renameParts(text string, e *Expr, places []*[]*pg.Node, names map[int]Name) (_ string, err error) {
	defer sql.Catch(&err)
	changed := false
	for i, place := range places {
		name, listed := names[i]
		if written := dottedName(*place); !listed || written.Schema == name.Schema && written.Name == name.Name {
			continue
		}
		changed, *place = true, []*pg.Node{pg.MakeStrNode(name.Name)}
		if name.Schema != "" {
			*place = []*pg.Node{pg.MakeStrNode(name.Schema), pg.MakeStrNode(name.Name)}
		}
	}
	if !changed {
		return text, nil
	}
	return deparse(e.Node), nil
}

// A Call is one in an expression, as EditCalls shows it.
type Call struct {
	Name      Name
	Arguments []Argument
	// Variadic says that the last argument follows VARIADIC.
	Variadic bool
}

// An Argument is one of a Call's. Name is empty unless it is passed by name. Cast can be set to the type that it is to be cast to.
type Argument struct{ Name, Cast string }

// EditCalls shows each call of an expression to edit, with its position in Calls. That may give it a schema, and its arguments casts.
// If nothing changes, the text is returned as it is.
func EditCalls(text string, edit func(position int, call *Call)) (_ string, err error) {
	e, err := ParseExpr(text)
	if err != nil {
		return "", err
	}
	defer sql.Catch(&err)
	before := deparse(e.Node)
	for position, n := range Calls(e.Node) {
		call := &Call{Name: dottedName(n.Funcname), Variadic: n.FuncVariadic}
		for _, arg := range n.Args {
			call.Arguments = append(call.Arguments, Argument{Name: arg.GetNamedArgExpr().GetName()})
		}
		edit(position, call)
		if len(n.Funcname) == 1 && call.Name.Schema != "" {
			n.Funcname = []*pg.Node{pg.MakeStrNode(call.Name.Schema), n.Funcname[0]}
		}
		for i, argument := range call.Arguments {
			if named := n.Args[i].GetNamedArgExpr(); named != nil {
				named.Arg = castTo(named.Arg, argument.Cast)
			} else {
				n.Args[i] = castTo(n.Args[i], argument.Cast)
			}
		}
	}
	if after := deparse(e.Node); after != before {
		return after, nil
	}
	return text, nil
}

// castTo returns a value that is cast to a type, unless the type is empty or the value is such a cast already.
func castTo(value *pg.Node, typeName string) *pg.Node {
	if typeName == "" {
		return value
	}
	t, err := ParseTypeName(typeName)
	if err != nil {
		panic(err)
	}
	castOf := func(arg *pg.Node) *pg.Node {
		return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: arg, TypeName: t.Node}}}
	}
	if written := value.GetTypeCast(); written != nil && deparse(castOf(written.Arg)) == deparse(value) {
		return value
	}
	return castOf(value)
}
