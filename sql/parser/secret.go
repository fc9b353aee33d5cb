package parser

// OptionConnection is the option whose value names a connection.
const OptionConnection = "connection"

// CreateSecret is CREATE SECRET.
type CreateSecret struct {
	written
	Name        Name
	IfNotExists bool
	SecretValue
}

// A SecretValue is [WITH (Options)] AS 'Value'. It is also the Change that gives a secret another value.
type SecretValue struct {
	Options []Option
	Value   string
}

func (SecretValue) change() {}

// CreateConnection is CREATE CONNECTION.
type CreateConnection struct {
	written
	Name        Name
	IfNotExists bool
	Options     []Option
}

func (p *parser) createSecret() Statement {
	s := &CreateSecret{IfNotExists: p.accept("if", "not", "exists")}
	s.Name = p.name()
	s.SecretValue = p.secretValue()
	return s
}

func (p *parser) secretValue() SecretValue {
	options := p.withOptions()
	p.expect("as")
	return SecretValue{Options: options, Value: p.stringConstant()}
}

func (p *parser) createConnection() Statement {
	c := &CreateConnection{IfNotExists: p.accept("if", "not", "exists")}
	c.Name = p.name()
	p.expect("with")
	c.Options = p.options()
	return c
}

// secretOrConnectionChange takes a change that only a secret or only a connection has, if one comes next.
func (p *parser) secretOrConnectionChange(kind Kind) Change {
	switch {
	case kind == Secret && (p.at("as") || p.at("with")):
		return p.secretValue()
	case kind == Connection && p.accept("connector", "with"):
		return SetOptions{p.options()}
	}
	return nil
}

// atSecretReference reports whether the rest of an option is SECRET and a name.
func (p *parser) atSecretReference() bool { return p.at("secret") && len(p.tokens) > 1 }
