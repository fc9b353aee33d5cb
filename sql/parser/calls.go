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
