package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// tuning converts an action of ALTER that has no effect in Weir. It returns nil for any other.
func (c converter) tuning(n *pg.AlterTableCmd) Change {
	switch n.Subtype {
	case pg.AlterTableType_AT_SetStorage:
		checkStorage(optionValue(n.Def))
		return Tune{Column: n.Name}
	case pg.AlterTableType_AT_SetCompression:
		checkCompression(optionValue(n.Def))
		return Tune{Column: n.Name}
	case pg.AlterTableType_AT_SetStatistics:
		refuseIf(n.Name == "", "SET STATISTICS of a column by its number")
		if target := n.Def.GetInteger().GetIval(); target < -1 {
			panic(sql.Errorf(sql.InvalidParameterValue, "statistics target %d is too low", target))
		}
		return Tune{Column: n.Name}
	case pg.AlterTableType_AT_SetOptions:
		c.checkParameters(n.Def.GetList().GetItems(), "n_distinct", "n_distinct_inherited")
		return Tune{Column: n.Name}
	case pg.AlterTableType_AT_ResetOptions:
		return Tune{Column: n.Name}
	case pg.AlterTableType_AT_ClusterOn:
		return Tune{Index: n.Name}
	case pg.AlterTableType_AT_ReplicaIdentity:
		return Tune{Index: n.Def.GetReplicaIdentityStmt().GetName()}
	case pg.AlterTableType_AT_SetTableSpace:
		checkTablespace(n.Name)
		return Tune{}
	case pg.AlterTableType_AT_SetAccessMethod:
		refuseIf(n.Name != "" && n.Name != "heap", "a table access method")
		return Tune{}
	case pg.AlterTableType_AT_DropCluster, pg.AlterTableType_AT_DropOids,
		pg.AlterTableType_AT_EnableTrigAll, pg.AlterTableType_AT_DisableTrigAll,
		pg.AlterTableType_AT_EnableTrigUser, pg.AlterTableType_AT_DisableTrigUser,
		pg.AlterTableType_AT_DisableRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		return Tune{}
	default:
		return nil
	}
}

// checkStorage checks the STORAGE of a column, which may be empty.
func checkStorage(name string) {
	if !slices.Contains([]string{"", "default", "plain", "external", "extended", "main"}, strings.ToLower(name)) {
		panic(sql.Errorf(sql.InvalidParameterValue, "invalid storage type %q", name))
	}
}

// checkCompression checks the COMPRESSION of a column, which may be empty.
func checkCompression(name string) {
	if !slices.Contains([]string{"", "default", "pglz", "lz4"}, name) {
		panic(sql.Errorf(sql.InvalidParameterValue, "invalid compression method %q", name))
	}
}

// checkParameters refuses a storage parameter that is not among the known ones.
func (c converter) checkParameters(nodes []*pg.Node, known ...string) {
	for _, o := range c.options(nodes) {
		if !slices.Contains(known, o.Name) {
			panic(sql.Errorf(sql.InvalidParameterValue, "unrecognized parameter %q", o.Name).At(o.Pos))
		}
	}
}

var (
	analyzeOptions = []string{"verbose", "skip_locked", "buffer_usage_limit"}
	vacuumOptions  = append([]string{
		"analyze", "full", "freeze", "disable_page_skipping", "index_cleanup", "process_main", "process_toast", "truncate", "parallel",
		"skip_database_stats", "only_database_stats",
	}, analyzeOptions...)
)

func (c converter) vacuum(n *pg.VacuumStmt) Statement {
	s, known, analyzes := &Maintenance{Tag: "ANALYZE"}, analyzeOptions, !n.IsVacuumcmd
	if n.IsVacuumcmd {
		s.Tag, known = "VACUUM", vacuumOptions
	}
	for _, o := range c.options(n.Options) {
		if !slices.Contains(known, o.Name) {
			panic(sql.Errorf(sql.SyntaxError, "unrecognized %s option %q", s.Tag, o.Name).At(o.Pos))
		}
		analyzes = analyzes || o.Name == "analyze"
	}
	for _, node := range n.Rels {
		relation := node.GetVacuumRelation()
		if len(relation.VaCols) > 0 && !analyzes {
			panic(sql.Errorf(sql.FeatureNotSupported, "ANALYZE option must be specified when a column list is provided"))
		}
		s.Targets = append(s.Targets, MaintenanceTarget{Relation: c.relation(relation.Relation), Columns: idents(relation.VaCols, -1)})
	}
	return s
}

// maintenance returns a statement about one relation, or about all if that is nil.
func (c converter) maintenance(tag string, relation *pg.RangeVar, index string) Statement {
	if relation == nil {
		return &Maintenance{Tag: tag}
	}
	return &Maintenance{Tag: tag, Targets: []MaintenanceTarget{{Relation: c.relation(relation), Index: index}}}
}
