package parser

import "github.com/weirdb/weir/sql"

// ParseTypeName parses a string that names a type, such as "numeric(10, 2)[]". Its errors have no position.
func ParseTypeName(text string) (*TypeName, error) {
	invalid := sql.Errorf(sql.SyntaxError, `invalid type name "%s"`, text)
	e, err := ParseExpr("CAST(NULL AS " + text + "\n)")
	if err != nil {
		return nil, invalid
	}
	cast := e.Node.GetTypeCast()
	if !cast.GetArg().GetAConst().GetIsnull() || cast.TypeName.Setof {
		return nil, invalid
	}
	return &TypeName{Tree: subtree(e.Tree, cast.TypeName)}, nil
}
