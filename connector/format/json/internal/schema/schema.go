// Package schema reads from a JSON Schema what decoding needs: the properties of a row, and how their values are written.
// It validates nothing, and what it cannot follow is a value of no known type.
//
// Read it in this order:
//
//	schema.go    a schema's types
//	document.go  its text, and where each $ref leads
//	column.go    the meaning of a type's values, and the column that holds them
package schema

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/registry"
)

// A Schema describes messages.
type Schema struct {
	// Value is the type of a message, or of each event if a message is an array.
	Value Type
	// Properties lists those of Value, and After those of its property "after", which is the row of a Debezium event.
	Properties, After []Property
}

// A Property is a member of an object.
type Property struct {
	Name string
	Type Type
}

// A Type says what a value is, or each of its elements.
type Type struct {
	traits
	// dimensions counts the arrays around the value.
	dimensions int
	// properties lists those of an object. It does the work at its first call, since a schema may hold itself.
	properties func() []Property
	// additional is likewise the type of an object's other members, as of the values of a map.
	additional func() Type
	// Defaulted says that the value may be null, and has another default.
	Defaulted bool
}

// traits is what one object of a schema says of values.
type traits struct {
	// kind is one of JSON Schema's types, or empty if the value may be of several.
	kind, format, encoding string
	// Kafka Connect adds its own type, its logical type as the title, and the parameters of that.
	connectType, title       string
	scale, precision, length string
}

// Bounds on the work that a schema can cause.
const (
	// maxSteps bounds the objects that are visited, counting each again wherever it is referred to.
	maxSteps = 1_000_000
	// maxDimensions is PostgreSQL's limit. It also ends an array that holds itself.
	maxDimensions = 6
)

// Parse reads a registered schema.
func Parse(registered registry.Schema) (*Schema, error) {
	var r reader
	for _, text := range append([]registry.Reference{{Text: registered.Text}}, registered.References...) {
		d, isJSON := newDocument(text.Name, text.Text)
		if !isJSON {
			return nil, errors.New("the JSON Schema, or one that it refers to, is not JSON")
		}
		r.documents = append(r.documents, d)
	}
	root := r.expand(r.documents[0].root)
	if traitsOfAll(root).kind == "array" {
		root = r.expand(itemsOf(root)...)
	}
	var after []node
	for _, n := range root {
		after = append(after, n.get("properties").get("after"))
	}
	s := &Schema{Value: r.typeOf(root), Properties: r.propertiesOf(root), After: r.propertiesOf(r.expand(after...))}
	if r.steps > maxSteps {
		return nil, fmt.Errorf("the JSON Schema has more than %d parts once its references are followed", maxSteps)
	}
	return s, nil
}

type reader struct {
	// mu guards the rest once Parse has returned.
	mu        sync.Mutex
	documents documents
	steps     int
}

// expand returns all the objects that speak of one value: the given ones, and those that they refer to or combine.
func (r *reader) expand(nodes ...node) (all []node) {
	seen := map[*byte]bool{}
	var visit func(n node)
	visit = func(n node) {
		r.steps++
		if !jsonscan.IsObject(n.text) || seen[&n.text[0]] || r.steps > maxSteps {
			return
		}
		seen[&n.text[0]] = true
		all = append(all, n)
		if ref := n.get("$ref").str(); ref != "" {
			visit(r.documents.follow(n.document, ref))
		}
		for _, keyword := range []string{"allOf", "oneOf", "anyOf"} {
			for _, part := range n.get(keyword).each {
				visit(part)
			}
		}
	}
	for _, n := range nodes {
		visit(n)
	}
	return all
}

// propertiesOf returns the properties that any of some expanded objects has, in the order in which they are written.
func (r *reader) propertiesOf(objects []node) (properties []Property) {
	definitions := map[string][]node{}
	for _, object := range objects {
		for name, definition := range object.get("properties").each {
			if definitions[name] == nil {
				properties = append(properties, Property{Name: name})
			}
			definitions[name] = append(definitions[name], definition)
		}
	}
	for i, p := range properties {
		properties[i].Type = r.typeOf(r.expand(definitions[p.Name]...))
	}
	return properties
}

// typeOf returns the type that some expanded objects give a value.
func (r *reader) typeOf(objects []node) Type {
	t := Type{traits: traitsOfAll(objects)}
	var nullable, hasDefault bool
	for _, n := range objects {
		nullable = nullable || n.get("type").str() == "null"
		hasDefault = hasDefault || jsonscan.OrNil(n.get("default").text) != nil
	}
	t.Defaulted = nullable && hasDefault
	for ; t.kind == "array" && t.dimensions < maxDimensions; t.dimensions++ {
		objects = r.expand(itemsOf(objects)...)
		t.traits = traitsOfAll(objects)
	}
	t.properties = sync.OnceValue(func() []Property {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.steps = 0
		return r.propertiesOf(objects)
	})
	t.additional = sync.OnceValue(func() Type {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.steps = 0
		var definitions []node
		for _, object := range objects {
			definitions = append(definitions, object.get("additionalProperties"))
		}
		return r.typeOf(r.expand(definitions...))
	})
	return t
}

func itemsOf(arrays []node) (items []node) {
	for _, n := range arrays {
		if n.get("prefixItems").text != nil {
			return nil // A tuple's elements differ.
		}
		items = append(items, n.get("items"))
	}
	return items
}

// traitsOfAll returns what some expanded objects agree on. One that names no type only adds to the others.
func traitsOfAll(objects []node) traits {
	var agreed traits
	var format string
	for _, n := range objects {
		kinds := kindsOf(n)
		if len(kinds) == 0 {
			format = cmp.Or(format, n.get("format").str())
		}
		for _, kind := range kinds {
			t := traitsOf(n, kind)
			switch {
			case kind == "null", t == agreed:
			case agreed.kind == "":
				agreed = t
			case kind == agreed.kind:
				agreed = traits{kind: kind}
			case isNumeric(kind) && isNumeric(agreed.kind):
				agreed = traits{kind: "number"}
			default:
				return traits{}
			}
		}
	}
	agreed.format = cmp.Or(agreed.format, format)
	return agreed
}

func isNumeric(kind string) bool { return kind == "integer" || kind == "number" }

func traitsOf(n node, kind string) traits {
	parameters := n.get("connect.parameters")
	return traits{
		kind: kind, format: n.get("format").str(), encoding: n.get("contentEncoding").str(),
		connectType: n.get("connect.type").str(), title: n.get("title").str(),
		scale: parameters.get("scale").str(), precision: parameters.get("connect.decimal.precision").str(), length: parameters.get("length").str(),
	}
}

// kindsOf returns the types that an object names, or else those of the values that it lists.
func kindsOf(n node) (kinds []string) {
	if kind := n.get("type").str(); kind != "" {
		return []string{kind}
	}
	for _, kind := range n.get("type").each {
		kinds = append(kinds, kind.str())
	}
	if len(kinds) > 0 {
		return kinds
	}
	if value := n.get("const"); value.text != nil {
		return []string{kindOfValue(value.text)}
	}
	for _, value := range n.get("enum").each {
		kinds = append(kinds, kindOfValue(value.text))
	}
	return kinds
}

func kindOfValue(value []byte) string {
	switch value[0] {
	case '"':
		return "string"
	case 'n':
		return "null"
	case 't', 'f':
		return "boolean"
	case '{':
		return "object"
	case '[':
		return "array"
	default:
		return "number"
	}
}
