// Package registry is the client of a Confluent-style schema registry, for any kind of schema.
//
// A format gives its Kind, which says how a schema's text is parsed, and gets a Client that returns parsed schemas.
//
// Read it in this order:
//
//	registry.go    kinds of schema, and the options that name a registry
//	frame.go       the five bytes with which a message names its schema
//	client.go      finding schemas, and waiting out an outage
//	register.go    adding a schema, or asking whether it could be added
//	keys.go        whether a key is a frame or a Java long
//	references.go  a schema with those that it refers to
package registry

import (
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// The options that name a registry. The password is a secret.
const (
	OptionURLs     = "schema.registry"
	OptionUser     = "schema.registry.username"
	OptionPassword = "schema.registry.password"
)

// Options lists the options that name a registry.
var Options = []string{OptionURLs, OptionUser, OptionPassword}

// A Language is one in which a registry's schemas are written.
type Language = sr.SchemaType

// The languages.
const (
	Avro     = sr.TypeAvro
	Protobuf = sr.TypeProtobuf
	JSON     = sr.TypeJSON
)

// A Kind is a language, with the way in which its schemas become values of type T.
type Kind[T any] struct {
	Language Language
	Parse    func(Schema) (*T, error)
}

// A Schema is the text of a schema, with all that it refers to.
type Schema struct {
	Text string
	// References holds the schemas that Text refers to, directly or not. Each comes after those that it refers to.
	References []Reference
}

// A Reference is the text of a schema, under the name by which another refers to it.
type Reference struct {
	Name, Text string
}

// An Address says where a registry is, and how to log in.
type Address struct {
	// URLs hold no user name or password.
	URLs           []string
	User, Password string
}

// AddressOf returns the address that options give.
func AddressOf(options option.Set) (Address, error) {
	list, err := options.Required(OptionURLs)
	if err != nil {
		return Address{}, err
	}
	a := Address{User: options[OptionUser], Password: options[OptionPassword]}
	for text := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return Address{}, sql.Errorf(sql.InvalidParameterValue, "option %q must hold URLs that begin with http:// or https://", OptionURLs)
		}
		if u.User != nil {
			a.User = u.User.Username()
			a.Password, _ = u.User.Password()
		}
		u.User = nil
		a.URLs = append(a.URLs, strings.TrimSuffix(u.String(), "/"))
	}
	return a, nil
}

// String names the registry without its secrets.
func (a Address) String() string { return strings.Join(a.URLs, ",") }
