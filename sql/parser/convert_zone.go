package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// zoneInterval returns the setting that SET TIME ZONE INTERVAL stands for, with the interval's fields and precision applied.
func zoneInterval(n *pg.TypeCast) string {
	var modifiers []int32
	for _, m := range n.TypeName.Typmods {
		modifiers = append(modifiers, m.GetAConst().GetIval().GetIval())
	}
	t, err := sql.Interval.Type().WithModifiers(modifiers...)
	if err != nil {
		panic(err)
	}
	v, err := codec.ParseText(t, []byte(optionValue(n.Arg)), nil)
	if err != nil {
		panic(err)
	}
	return "INTERVAL '" + string(codec.AppendText(nil, t, v, nil)) + "'"
}
