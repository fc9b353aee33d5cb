package protobuf

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	protoparser "github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/weirdb/weir/connector/internal/registry"
)

// A finder returns the file that an import names.
type finder func(name string) (protocompile.SearchResult, error)

var errNoImport = errors.New("it is neither given nor built in")

// compile links files with all that they import, and returns the descriptor of each after those of its imports.
func compile(find finder, names ...string) (*descriptorpb.FileDescriptorSet, error) {
	resolve := func(name string) (protocompile.SearchResult, error) {
		found, err := standardImports.FindFileByPath(name)
		if err == nil {
			return found, nil
		}
		found, err = find(name)
		if err == nil {
			addJSONNames(found.Proto.GetMessageType())
			return found, nil
		}
		if text, known := builtinText(name); known {
			return parseText(name, text)
		}
		return found, fmt.Errorf("file %q: %w", name, err)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(resolve), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), names...)
	if err != nil {
		return nil, err
	}
	set, added := &descriptorpb.FileDescriptorSet{}, map[string]bool{}
	var add func(protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			add(file.Imports().Get(i).FileDescriptor)
		}
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range files {
		add(file)
	}
	return set, nil
}

// addJSONNames gives a JSON name to each field that has none, as in the descriptors of Python's library.
// The linker would take those for one and the same name. Nothing else reads them.
func addJSONNames(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		for _, f := range m.GetField() {
			f.JsonName = cmp.Or(f.JsonName, f.Name)
		}
		addJSONNames(m.GetNestedType())
	}
}

// standardImports has the files beneath google/protobuf.
var standardImports = protocompile.WithStandardImports(protocompile.CompositeResolver{})

// parseText parses a .proto file, and takes what Confluent's registry does and protoc does not.
// That registry writes out the entries of maps, and lets a schema use options whose files it does not import.
// What the parser would have checked is checked when the descriptors become a schema.
func parseText(name, text string) (protocompile.SearchResult, error) {
	handler := reporter.NewHandler(nil)
	tree, err := protoparser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	result, err := protoparser.ResultFromAST(tree, false, handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	dropCustomOptions(result.FileDescriptorProto().ProtoReflect())
	return protocompile.SearchResult{ParseResult: result}, nil
}

// dropCustomOptions takes the options in parentheses out of a descriptor. None of them changes a message's bytes.
func dropCustomOptions(descriptor protoreflect.Message) {
	descriptor.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Message() == nil:
		case f.Name() == "uninterpreted_option":
			keepStandardOptions(v.List())
		case f.IsList():
			for i := range v.List().Len() {
				dropCustomOptions(v.List().Get(i).Message())
			}
		default:
			dropCustomOptions(v.Message())
		}
		return true
	})
}

func keepStandardOptions(options protoreflect.List) {
	kept := 0
	for i := range options.Len() {
		name := options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption).GetName()
		if !slices.ContainsFunc(name, (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension) {
			options.Set(kept, options.Get(i))
			kept++
		}
	}
	options.Truncate(kept)
}

// registeredName stands for the name of a registry's schema, which has none.
const registeredName = "(schema)"

// parseRegistered parses a registry's schema. Each of its files is text, or a descriptor in base64.
func parseRegistered(registered registry.Schema) (*schema, error) {
	texts := map[string]string{registeredName: registered.Text}
	for _, reference := range registered.References {
		texts[reference.Name] = reference.Text
	}
	set, err := compile(func(name string) (protocompile.SearchResult, error) {
		text, given := texts[name]
		if !given {
			return protocompile.SearchResult{}, errNoImport
		}
		if descriptor := fromBase64(text); descriptor != nil {
			descriptor.Name = &name
			return protocompile.SearchResult{Proto: descriptor}, nil
		}
		return parseText(name, text)
	}, registeredName)
	if err != nil {
		return nil, fmt.Errorf("the Protobuf schema is not valid: %w", err)
	}
	s, err := newSchema(set)
	if err != nil {
		return nil, err
	}
	s.countsEntries = fromBase64(registered.Text) != nil || entryOption.MatchString(registered.Text)
	return s, nil
}

// fromBase64 returns the descriptor that a text holds, or nil if it is none.
func fromBase64(text string) *descriptorpb.FileDescriptorProto {
	descriptor := &descriptorpb.FileDescriptorProto{}
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || proto.Unmarshal(encoded, descriptor) != nil {
		return nil
	}
	return descriptor
}
