package pgwire

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// The kinds of object that Describe and Close name.
const (
	statementObject = 'S'
	portalObject    = 'P'
)

func (c *conn) parse(ctx context.Context, m *pgproto3.Parse) error {
	types := make([]sql.Type, len(m.ParameterOIDs))
	for i, oid := range m.ParameterOIDs {
		t, err := c.session.TypeByOID(oid)
		switch {
		case err != nil:
			return err
		case oid == 0:
			t = sql.Unknown.Type()
		case t.Kind == 0:
			return sql.Unsupported("the type with OID %d, of parameter $%d,", oid, i+1)
		}
		types[i] = t
	}
	if _, err := c.session.Prepare(ctx, m.Name, m.Query, types); err != nil {
		return err
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(m *pgproto3.Bind) error {
	statement, err := c.session.Statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	if len(m.Parameters) != len(statement.Params) {
		return sql.Errorf(sql.ProtocolViolation, "bind message supplies %d parameters, but prepared statement %q requires %d",
			len(m.Parameters), m.PreparedStatement, len(statement.Params))
	}
	params, err := c.decodeParams(m, statement.Params)
	if err != nil {
		return err
	}
	portal, err := c.session.Bind(m.DestinationPortal, statement, params)
	if err != nil {
		return err
	}
	if len(portal.Columns) > 0 {
		if portal.Binary, err = binaryFormats(m.ResultFormatCodes, len(portal.Columns), "result"); err != nil {
			return err
		}
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) decodeParams(m *pgproto3.Bind, types []sql.Type) ([]sql.Value, error) {
	binary, err := binaryFormats(m.ParameterFormatCodes, len(types), "parameter")
	if err != nil {
		return nil, err
	}
	params := make([]sql.Value, len(types))
	for i, data := range m.Parameters {
		switch {
		case data == nil:
			params[i] = sql.Null
		case binary != nil && binary[i]:
			params[i], err = codec.ParseBinary(types[i], data)
		default:
			params[i], err = c.session.ParseText(types[i], data)
		}
		if err != nil {
			return nil, err
		}
	}
	return params, nil
}

// binaryFormats says which of n values are in binary format, or returns nil if none is.
func binaryFormats(codes []int16, n int, what string) ([]bool, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, sql.Errorf(sql.ProtocolViolation, "bind message has %d %s formats but needs %d", len(codes), what, n)
	}
	var binary []bool
	for i := 0; i < n && len(codes) > 0; i++ {
		switch code := codes[i%len(codes)]; code {
		case pgproto3.TextFormat:
		case pgproto3.BinaryFormat:
			if binary == nil {
				binary = make([]bool, n)
			}
			binary[i] = true
		default:
			return nil, sql.Errorf(sql.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return binary, nil
}

func (c *conn) describe(m *pgproto3.Describe) error {
	switch m.ObjectType {
	case statementObject:
		statement, err := c.session.Statement(m.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(statement.Params))
		for i, t := range statement.Params {
			oids[i] = t.OID()
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		c.describeRows(statement.Columns, nil)
	case portalObject:
		portal, err := c.session.Portal(m.Name)
		if err != nil {
			return err
		}
		c.describeRows(portal.Columns, portal.Binary)
	default:
		return sql.Errorf(sql.ProtocolViolation, "invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	return nil
}

// describeRows sends the shape of a result. Nil columns mean that there is none.
func (c *conn) describeRows(columns []engine.Column, binary []bool) {
	if columns == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	fields := slices.Grow(c.shape.Fields[:0], len(columns))[:len(columns)]
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:                 append(fields[i].Name[:0], column.Name...),
			TableOID:             column.Table,
			TableAttributeNumber: column.Attribute,
			DataTypeOID:          column.Type.Unwrapped().OID(),
			DataTypeSize:         column.Type.Size(),
			TypeModifier:         column.Type.Typmod(),
		}
		if binary != nil && binary[i] {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.shape.Fields = fields
	c.send(&c.shape)
}

func (c *conn) execute(ctx context.Context, m *pgproto3.Execute) error {
	portal, err := c.session.Portal(m.Portal)
	if err != nil {
		return err
	}
	how := engine.Execution{Limit: max(0, int(int32(m.MaxRows)))}
	// No reply is due before a Sync or Flush, so a client cannot be waiting yet.
	if c.next, err = c.receive(); err != nil {
		c.end(err)
		return err
	}
	how.Last = c.syncIsNext()
	c.output.reset(portal.Binary, false)
	suspended, err := c.session.Execute(ctx, portal, how, &c.output)
	if suspended {
		c.send(&pgproto3.PortalSuspended{})
	}
	return err
}

func (c *conn) closeNamed(m *pgproto3.Close) error {
	switch m.ObjectType {
	case statementObject:
		c.session.CloseStatement(m.Name)
	case portalObject:
		c.session.ClosePortal(m.Name)
	default:
		return sql.Errorf(sql.ProtocolViolation, "invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}
