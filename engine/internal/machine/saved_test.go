package machine

import (
	"reflect"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
)

func sinkNode() *graph.Node {
	n := &graph.Node{Object: &catalog.Object{Kind: catalog.Sink}}
	n.Position.Apply(connector.Mark{Offset: 1})
	return n
}

// eachField visits the exported fields of a struct that are not structs themselves.
func eachField(path string, v reflect.Value, visit func(string, reflect.Value)) {
	if v.Kind() != reflect.Struct {
		visit(path, v)
		return
	}
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.IsExported() {
			eachField(path+"."+field.Name, v.Field(i), visit)
		}
	}
}

// alter gives a field another value.
func alter(v reflect.Value) {
	switch t := v.Type(); {
	case v.CanInt():
		v.SetInt(7)
	case v.CanUint():
		v.SetUint(7)
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case t.Kind() == reflect.String:
		v.SetString("other")
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
	case t.Kind() == reflect.Array:
		alter(v.Index(0))
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
	default:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(reflect.Zero(t.Key()), reflect.Zero(t.Elem()))
	}
}

// A field that savedNode gains, and that matches does not compare, would be missing from checkpoints.
func TestAChangeOfAnyFieldIsSaved(t *testing.T) {
	n := sinkNode()
	eachField("savedNode", reflect.ValueOf(savedNode{}), func(path string, _ reflect.Value) {
		saved := copyOf(n)
		if !saved.matches(n) {
			t.Fatal("a node does not match its copy")
		}
		eachField("savedNode", reflect.ValueOf(saved).Elem(), func(other string, field reflect.Value) {
			if other == path {
				alter(field)
			}
		})
		if saved.matches(n) {
			t.Errorf("a change of %s goes unnoticed", path)
		}
	})
}

func TestAChangeInPlaceIsSaved(t *testing.T) {
	for name, edit := range map[string]func(*graph.Node){
		"offset":   func(n *graph.Node) { n.Position.Apply(connector.Mark{Offset: 2}) },
		"split":    func(n *graph.Node) { n.Position.Apply(connector.Mark{Offset: 1, SplitName: "a"}) },
		"frontier": func(n *graph.Node) { delete(n.Frontiers, 0) },
		"account":  func(n *graph.Node) { n.Rejects.Logged[1]++ },
		"backlog":  func(n *graph.Node) { n.Delivery.Dropped[0].After++ },
	} {
		n := sinkNode()
		n.Frontiers, n.Rejects.Logged = change.Frontiers{0: {}}, map[catalog.ID]int64{1: 1}
		n.Delivery.Dropped = make([]graph.DroppedBacklog, 1)
		saved := copyOf(n)
		edit(n)
		if saved.matches(n) {
			t.Errorf("a change of the %s goes unnoticed", name)
		}
	}
}
